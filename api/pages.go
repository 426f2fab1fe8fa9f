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
	pageGone        = newPage(fasthttp.StatusGone, "This link is no longer available", "It has been turned off or used up. Ask whoever gave it to you for a new one.")
	pageBlocked     = newPage(fasthttp.StatusGone, "This link has been blocked", "It leads to a site that this service does not send visitors to.")
	pageTooMany     = newPage(fasthttp.StatusTooManyRequests, "Too many tries", "Please wait a moment, and then try again.")
	pageNeutral     = newForm(fasthttp.StatusOK, "A link for you", "It can be opened only a limited number of times.", false)
	pagePassword    = newForm(fasthttp.StatusOK, "This link needs a password", "Type the password that you were given.", true)
	pageWrong       = newForm(fasthttp.StatusForbidden, "That is not the password", "Check it, and try again.", true)
	pageUnavailable = newPage(fasthttp.StatusServiceUnavailable, "Please try again", "This link cannot be looked up just now. It should work again in a moment.")
)

// page is an answer in two forms, for browsers and for everything else.
type page struct {
	status     int
	html, text []byte
}

func newPage(status int, title, message string) page {
	return page{status, render(map[string]any{"Title": title, "Message": message}), []byte(title + ". " + message + "\n")}
}

// newForm is a page that posts back to its own address. It has no text form, since only the HTML leads on.
func newForm(status int, title, message string, password bool) page {
	return page{status: status, html: render(map[string]any{"Title": title, "Message": message, "Form": true, "Password": password})}
}

// render is given only constants: no page shows anything of a link or a request.
func render(fields map[string]any) []byte {
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, fields); err != nil {
		panic(err)
	}
	return html.Bytes()
}

func (p page) write(ctx *fasthttp.RequestCtx) {
	ctx.SetStatusCode(p.status)
	if p.status == fasthttp.StatusServiceUnavailable {
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, retryAfter)
	}
	if p.text == nil || bytes.Contains(ctx.Request.Header.Peek(fasthttp.HeaderAccept), []byte("text/html")) {
		ctx.SetContentType("text/html; charset=utf-8")
		ctx.Response.Header.Set(fasthttp.HeaderContentSecurityPolicy, "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'")
		ctx.SetBody(p.html)
	} else {
		ctx.SetContentType("text/plain; charset=utf-8")
		ctx.SetBody(p.text)
	}
}
