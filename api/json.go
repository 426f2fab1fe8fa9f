package api

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/goccy/go-json"
	"github.com/valyala/fasthttp"
)

func marshal(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

var (
	wholeEscapes = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)
	halfPair     = regexp.MustCompile(`(?i)\\ud[89a-f]`)
)

// unmarshal refuses what the decoder would silently turn into U+FFFD, because that would change a destination.
func unmarshal(data []byte, v any) error {
	if !utf8.Valid(data) {
		return errors.New("it is not UTF-8")
	}
	if bytes.Contains(data, []byte(`\ud`)) || bytes.Contains(data, []byte(`\uD`)) {
		if halfPair.Match(wholeEscapes.ReplaceAll(data, nil)) {
			return errors.New("it has half of a surrogate pair, as when text is cut inside an emoji")
		}
	}
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), v)
}

// countValues returns about how many values a JSON text has, without parsing it.
func countValues(text []byte) (n int) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '[' || c == '{'):
			n++
		}
	}
	return n
}

// compressJSON shrinks a list tenfold. A stream is a download, and may be compressed already.
func compressJSON(ctx *fasthttp.RequestCtx) {
	if r := &ctx.Response; !r.IsBodyStream() && len(r.Body()) > 4<<10 && bytes.HasSuffix(r.Header.ContentType(), []byte("json")) && ctx.Request.Header.HasAcceptEncoding("gzip") {
		r.SetBodyRaw(fasthttp.AppendGzipBytesLevel(nil, r.Body(), fasthttp.CompressBestSpeed))
		r.Header.SetContentEncoding("gzip")
	}
}
