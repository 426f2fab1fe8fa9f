package api

import (
	"bytes"
	_ "embed"
	"html/template"

	"github.com/valyala/fasthttp"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// What a visitor sees instead of a redirect.
var (
	pageNotFound    = newPage(fasthttp.StatusNotFound, "Link not found", "There is no link at this address. Check it for typing mistakes: capital letters can matter.")
	pageExpired     = newPage(fasthttp.StatusGone, "This link has expired", "Ask whoever gave it to you for a new one.")
	pageUnavailable = newPage(fasthttp.StatusServiceUnavailable, "Please try again", "This link cannot be looked up just now. It should work again in a moment.")
)

// page is an answer in two forms, for browsers and for everything else.
type page struct {
	status     int
	html, text []byte
}

func newPage(status int, title, message string) page {
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, map[string]any{"Title": title, "Message": message}); err != nil {
		panic(err)
	}
	return page{status, html.Bytes(), []byte(title + ". " + message + "\n")}
}

func (p page) write(ctx *fasthttp.RequestCtx) {
	ctx.SetStatusCode(p.status)
	if p.status == fasthttp.StatusServiceUnavailable {
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, retryAfter)
	}
	if bytes.Contains(ctx.Request.Header.Peek(fasthttp.HeaderAccept), []byte("text/html")) {
		ctx.SetContentType("text/html; charset=utf-8")
		ctx.SetBody(p.html)
	} else {
		ctx.SetContentType("text/plain; charset=utf-8")
		ctx.SetBody(p.text)
	}
}
