package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
)

// compareOn returns the job that has every contender turn a table of this shape into JSON.
func compareOn(s shape) measurer {
	return func(ctx context.Context, o order, d *database) (outcome, error) {
		s := o.sized(s)
		if d == nil {
			result, err := o.checkAndTime(ctx, s, race{title: s.title, contenders: hold(s).contenders()})
			result.On = "The encoder alone"
			return result, err
		}
		if err := d.load(s); err != nil {
			return outcome{}, err
		}
		contenders, peaks := only(d.contendersOn(s, s.query()), o.Contenders), map[string]float64{}
		// DuckDB lets no second process open its file.
		withPeaks := s.name == large.name && o.Profiles == "" && d.engine != duckdbEngine
		for _, c := range contenders {
			if withPeaks && inHeadline(c.name) {
				peak, err := o.peakOf(ctx, c.name, s.query())
				if err != nil {
					return outcome{}, err
				}
				peaks[c.name] = peak
			}
		}
		result, err := o.checkAndTime(ctx, s, race{title: s.title, contenders: contenders})
		for i, f := range result.Figures {
			result.Figures[i].PeakRSS = peaks[f.Name]
		}
		return result, err
	}
}

// checkAndTime times the contenders that write the rows of s, and reports the others.
func (o order) checkAndTime(ctx context.Context, s shape, r race) (outcome, error) {
	var wrong error
	if r.contenders, wrong = withSameData(s, only(r.contenders, o.Contenders)); r.contenders == nil && wrong != nil {
		return outcome{}, wrong
	}
	result, err := o.interleave(ctx, r)
	return result, errors.Join(err, wrong)
}

// compareOnNextGo runs in a build whose database/sql lets a driver scan its own columns.
func compareOnNextGo(ctx context.Context, o order, d *database) (outcome, error) {
	s := o.sized(large)
	if err := d.load(s); err != nil {
		return outcome{}, err
	}
	contenders := only(d.contendersOn(s, s.query()), []string{floor, ours, handScan, structsGoccy, mapsStd})
	result, err := o.checkAndTime(ctx, s, race{title: s.title, contenders: contenders})
	result.On = ", " + runtime.Version()
	return result, err
}

// growth is how many times the large shape is repeated to show that memory stays flat.
const growth = 20

// The contenders of compareGrowth.
const (
	once     = "once"
	repeated = "repeated"
)

func compareGrowth(ctx context.Context, o order, d *database) (outcome, error) {
	s := o.sized(large)
	result := outcome{Title: "Peak memory as a result grows"}
	if err := d.load(s); err != nil {
		return result, err
	}
	for i, times := range []int{1, growth} {
		query := fmt.Sprintf("SELECT %s.* FROM (SELECT id FROM %[1]s WHERE id <= %d) times CROSS JOIN %[1]s", s.name, times)
		peak, err := o.peakOf(ctx, ours, query)
		if err != nil {
			return result, err
		}
		title := "rowjson Query, " + whole(float64(times*s.rows)) + " rows"
		result.Figures = append(result.Figures, figures{Name: []string{once, repeated}[i], Title: title, PeakRSS: peak})
	}
	return result, nil
}

// peakOf returns the peak resident memory of a new process, in which the named
// contender runs a query for the columns of the large shape.
func (o order) peakOf(ctx context.Context, name, query string) (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	o.Peak, o.Contenders, o.Query = true, []string{name}, query
	result, err := delegate(ctx, self, o)
	return result.of(name).PeakRSS, err
}

// measurePeak is the child's side of peakOf.
func measurePeak(_ context.Context, o order, d *database) (outcome, error) {
	c := only(d.contendersOn(large, o.Query), o.Contenders)[0]
	if err := c.run(io.Discard); err != nil {
		return outcome{}, fmt.Errorf("%s: %w", c.title, err)
	}
	peak, err := peakRSS(os.Getpid())
	return outcome{Figures: []figures{{Name: c.name, PeakRSS: peak}}}, err
}
