package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/internal/vanity"
)

const (
	// fetchLimit is for the whole of a source's answer.
	fetchLimit   = 10 * time.Second
	maxRedirects = 5
)

// sources follows a redirect only within the host that an admin has named.
var sources = &http.Client{Timeout: fetchLimit, CheckRedirect: func(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	switch {
	case len(via) > maxRedirects:
		return errors.New("it redirects in a circle")
	case next.URL.Scheme != "https" && next.URL.Host != first.Host, next.URL.Hostname() != first.Hostname(), first.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("it redirects to %s://%s; if the file is there, make that the source", next.URL.Scheme, next.URL.Host)
	}
	return nil
}}

// validators are the headers that make a request conditional on the last good answer.
type validators struct{ etag, modified string }

// Fetch asks an environment's source for its file, and checks it.
func Fetch(ctx context.Context, view *fsm.View, e *pb.Environment) *pb.Fetched {
	f, _ := fetch(ctx, view, e, validators{})
	return f
}

func fetch(ctx context.Context, view *fsm.View, e *pb.Environment, last validators) (*pb.Fetched, validators) {
	f := &pb.Fetched{Url: e.Source.Url, Seen: e.Seen}
	content, next, err := download(ctx, f.Url, last)
	if err == nil && content != nil {
		var checked *vanity.Checked
		if checked, err = vanity.Check(content, view.VanityRules(e)); err == nil {
			f.File, err = checked.Pack()
		}
	}
	if err != nil {
		f.Failure = explain(err)
	}
	return f, next
}

// download returns no content if the file has not changed.
func download(ctx context.Context, address string, last validators) (content []byte, next validators, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, next, err
	}
	req.Header.Set("User-Agent", "Hopring")
	req.Header.Set("Cache-Control", "no-cache")
	if last.etag != "" {
		req.Header.Set("If-None-Match", last.etag)
	} else if last.modified != "" {
		req.Header.Set("If-Modified-Since", last.modified)
	}
	resp, err := sources.Do(req)
	if err != nil {
		return nil, next, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotModified && last != (validators{}) {
		return nil, last, nil
	}
	if resp.StatusCode != http.StatusOK {
		return nil, next, fmt.Errorf("it answers %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	next = validators{resp.Header.Get("ETag"), resp.Header.Get("Last-Modified")}
	// A file can change again within the second that its time names, and servers make their ETags of that time too.
	if next.modified != "" && next.modified == resp.Header.Get("Date") {
		next = validators{}
	}
	content, err = io.ReadAll(io.LimitReader(resp.Body, vanity.MaxFile+1))
	return content, next, err
}

// explain leaves out the URL, which may have a secret in it, and the ports, which would make each failure a new one.
func explain(err error) string {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return fmt.Sprintf("it did not answer in full within %v", fetchLimit)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return "it cannot be reached: " + network.Err.Error()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	if errors.As(err, new(vanity.Faults)) {
		return "its file has faults: " + err.Error()
	}
	return err.Error()
}
