package visitor

import (
	"regexp"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"
	"github.com/medama-io/go-useragent"
	"golang.org/x/text/language"
)

// maxHeader is as much of a header as is read. Real ones are far shorter.
const maxHeader = 512

var (
	parser = sync.OnceValue(useragent.NewParser)
	// devices remembers the common agents, since reading one costs several redirects.
	devices = sync.OnceValue(func() *otter.Cache[string, [2]string] {
		return otter.Must(&otter.Options[string, [2]string]{MaximumSize: 10_000})
	})
	// The library takes these for bots, but a person or a person's program is behind them.
	people = regexp.MustCompile(`^(curl|Wget|Go-http-client|python|Python|PHP|HTTPie|okhttp|axios|node|Java|Postman|Ruby|Dart|PycURL|aiohttp)|Mobile.* (Instagram|\[Pinterest)`)
	// It misses these, which fetch a link to show a preview of it.
	previews = regexp.MustCompile(`(?i)preview|crawler|spider|embedly|iframely|mastodon|vkshare|cardyb|bot[/ ;)-]|^viber|^slack`)
)

// Device returns the kind and the system of a User-Agent, in lower case, or nothing for what it cannot tell.
func Device(userAgent string) (kind, system string) {
	userAgent = userAgent[:min(len(userAgent), maxHeader)]
	device, known := devices().GetIfPresent(userAgent)
	if !known {
		device[0], device[1] = readDevice(userAgent)
		devices().Set(strings.Clone(userAgent), device)
	}
	return device[0], device[1]
}

func readDevice(userAgent string) (kind, system string) {
	agent := parser().Parse(userAgent)
	kind, system = strings.ToLower(string(agent.Device())), strings.ToLower(string(agent.OS()))
	switch {
	case previews.MatchString(userAgent) && !strings.Contains(userAgent, "CUBOT"):
		return "bot", ""
	case kind != "bot" || !people.MatchString(userAgent):
		return kind, system
	case strings.Contains(userAgent, "Mobile"):
		return "mobile", system
	}
	return "", system
}

// Language returns the first choice of an Accept-Language header, in lower case, or nothing.
func Language(acceptLanguage string) string {
	tags, _, err := language.ParseAcceptLanguage(acceptLanguage[:min(len(acceptLanguage), maxHeader)])
	if err != nil || len(tags) == 0 {
		return ""
	}
	return strings.ToLower(tags[0].String())
}
