package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's layout, in pixels. It has a panel for each database, two to a row.
const (
	margin      = 16
	lineHeight  = 19
	panelWidth  = 470
	labelsWidth = 250
	barLength   = 140
)

// chart draws the client CPU of the headline's contenders, as SVG. It has its own
// background, so that it reads the same on a light and a dark page.
func (r *results) chart() string {
	var body strings.Builder
	label := func(x, y int, attributes, text string) {
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y, attributes, html.EscapeString(text))
	}
	const bold = ` font-weight="bold"`
	bottom := margin + 14
	label(margin, bottom, bold+` font-size="15"`, "Client CPU to turn "+large.title+" into JSON. Shorter is better.")
	for row := range slices.Chunk(r.onLarge(), 2) {
		top := bottom + 2*lineHeight
		for column, o := range row {
			bars := slices.DeleteFunc(slices.Clone(o.Figures), func(f figures) bool { return !inHeadline(f.Name) || f.Name == floor })
			slices.SortFunc(bars, func(a, b figures) int { return cmp.Compare(a.CPU, b.CPU) })
			x := margin + column*panelWidth + labelsWidth
			label(x, top, bold, o.On)
			for i, f := range bars {
				y, length := top+(i+1)*lineHeight, max(1, int(barLength*f.CPU/bars[len(bars)-1].CPU))
				weight, colour, text := "", "#8c959f", duration(f.CPU)
				if !isRival(f.Name) {
					weight, colour = bold, "#0b5cad"
				}
				if extra := f.ServerCPU - o.of(ours).ServerCPU; f.Name == serverSide && extra > 0 {
					text += " (server: +" + duration(extra) + ")"
				}
				label(x-8, y, ` text-anchor="end"`+weight, f.Title)
				fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"13\" fill=\"%s\"/>\n", x, y-11, length, colour)
				label(x+length+5, y, weight, text)
				bottom = max(bottom, y)
			}
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">
<rect width="%[1]d" height="%[2]d" fill="#ffffff"/>
%s</svg>
`, 2*panelWidth+2*margin, bottom+margin, body.String())
}
