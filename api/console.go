package api

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/valyala/fasthttp"

	"hopring/web"
)

const (
	consolePath   = "/-/console"
	consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// consoleTypes does not ask the system, whose table can be wrong or missing.
var consoleTypes = map[string]string{".html": "text/html; charset=utf-8", ".js": "text/javascript", ".css": "text/css", ".txt": "text/plain; charset=utf-8", ".svg": "image/svg+xml"}

// consoleFiles returns, by name, what gives each file as it is and compressed.
var consoleFiles = sync.OnceValue(func() map[string]func() (plain, packed []byte) {
	files := map[string]func() ([]byte, []byte){}
	// Reading what is embedded cannot fail.
	_ = fs.WalkDir(web.Files, "dist", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			files[strings.TrimPrefix(name, "dist")] = sync.OnceValues(func() ([]byte, []byte) {
				content, _ := web.Files.ReadFile(name)
				return content, fasthttp.AppendGzipBytesLevel(nil, content, fasthttp.CompressBestCompression)
			})
		}
		return nil
	})
	return files
})

// consoleName returns what follows consolePath in a request for the console.
func consoleName(ctx *fasthttp.RequestCtx, path string) (name string, isConsole bool) {
	name, under := strings.CutPrefix(path, consolePath)
	return name, under && (name == "" || name[0] == '/') && (ctx.IsGet() || ctx.IsHead())
}

// serveConsole answers for a path under consolePath. Any that is not a file is one of the pages, which the script draws.
func serveConsole(ctx *fasthttp.RequestCtx, name string) {
	h, isAsset := &ctx.Response.Header, strings.HasPrefix(name, "/assets/")
	if consoleFiles()[name] == nil && !isAsset {
		name = "/index.html"
	}
	file := consoleFiles()[name]
	if file == nil {
		h.SetCanonical(headerCacheControl, noStore)
		pageNotFound.write(ctx)
		return
	}
	// An asset's name changes with its content.
	if h.Set(fasthttp.HeaderCacheControl, "no-cache"); isAsset {
		h.Set(fasthttp.HeaderCacheControl, "public, max-age=31536000, immutable")
	}
	h.SetContentType(consoleTypes[path.Ext(name)])
	h.Set(fasthttp.HeaderContentSecurityPolicy, consolePolicy)
	h.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	h.Set(fasthttp.HeaderReferrerPolicy, "no-referrer")
	h.Set(fasthttp.HeaderVary, fasthttp.HeaderAcceptEncoding)
	content, packed := file()
	if ctx.Request.Header.HasAcceptEncoding("gzip") {
		content = packed
		h.SetContentEncoding("gzip")
	}
	ctx.Response.SetBodyRaw(content)
}
