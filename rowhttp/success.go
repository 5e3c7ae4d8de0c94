package rowhttp

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strings"
)

// sendSuccess sends all that res holds.
func (o Responder) sendSuccess(res *response) {
	c := &res.client
	status := cmp.Or(o.SuccessStatus, http.StatusOK)
	switch {
	case c.streaming:
		c.send(c.request.Context(), res.buf)
	case res.ending.NoContent:
		c.w.WriteHeader(cmp.Or(o.SuccessStatus, http.StatusNoContent))
	case status == http.StatusNoContent, status == http.StatusResetContent:
		c.w.WriteHeader(status)
	case o.ETag && status == http.StatusOK && setETag(c.w.Header(), c.request, res.buf):
		c.w.WriteHeader(http.StatusNotModified)
	default:
		c.sendWhole(status, res.ending.ContentType(), res.buf)
	}
}

// setETag sets the ETag of a response to GET or HEAD, and reports whether the client
// already has this body.
func setETag(h http.Header, r *http.Request, body []byte) (notModified bool) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	etag := h.Get("Etag")
	if etag == "" {
		sum := sha256.Sum256(body)
		etag = `"` + base64.RawURLEncoding.EncodeToString(sum[:18]) + `"`
		if h.Get("Content-Encoding") != "" { // middleware changes the bytes
			etag = "W/" + etag
		}
		h.Set("Etag", etag)
	}
	for _, list := range r.Header.Values("If-None-Match") {
		for known := range strings.SplitSeq(list, ",") {
			known = strings.TrimSpace(known)
			if known == "*" || strings.TrimPrefix(known, "W/") == strings.TrimPrefix(etag, "W/") {
				return true
			}
		}
	}
	return false
}
