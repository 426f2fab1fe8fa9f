package visitor

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"
	"github.com/medama-io/go-useragent"
	"golang.org/x/text/language"

	"hopring/internal/link"
)

// maxHeader is as much of a header as is read. Real ones are far shorter.
const maxHeader = 512

var (
	parser = sync.OnceValue(useragent.NewParser)
	// agents remembers the common ones, since reading one costs several redirects.
	agents = sync.OnceValue(func() *otter.Cache[string, Agent] {
		return otter.Must(&otter.Options[string, Agent]{MaximumSize: 10_000})
	})
	// The library takes these for bots, but a person or a person's program is behind them.
	clients = regexp.MustCompile(`^(curl|Wget|Go-http-client|python|Python|PHP|HTTPie|okhttp|axios|node|Java|Postman|Ruby|Dart|PycURL|aiohttp|Apache-HttpClient|libwww-perl|undici|k6|hey|ApacheBench)`)
	apps    = []string{" Instagram", " [Pinterest"}
	// It misses these, most of which fetch a link to show a preview of it.
	previews = []string{"preview", "crawler", "spider", "embedly", "iframely", "mastodon", "vkshare", "cardyb", "bot/", "bot ", "bot;", "bot)", "bot-", "+http", "scrapy"}
)

// Bot is the device of a program that nobody is waiting for.
const Bot = "bot"

// Agent is what a User-Agent says. What it does not say is empty.
type Agent struct {
	// Device is in lower case.
	Device, Browser, System string
}

// ReadAgent reads a User-Agent, which it does not keep.
func ReadAgent(userAgent string) Agent {
	userAgent = userAgent[:min(len(userAgent), maxHeader)]
	agent, known := agents().GetIfPresent(userAgent)
	if !known {
		own := strings.Clone(userAgent)
		agent = parseAgent(own)
		agents().Set(own, agent)
	}
	return agent
}

func parseAgent(userAgent string) Agent {
	parsed, lower := parser().Parse(userAgent), strings.ToLower(userAgent)
	agent := Agent{strings.ToLower(string(parsed.Device())), string(parsed.Browser()), string(parsed.OS())}
	has := func(text string, parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
	}
	switch client := clients.FindString(userAgent); {
	case has(lower, previews...) && !has(userAgent, "CUBOT"), strings.HasPrefix(lower, "viber"), strings.HasPrefix(lower, "slack"):
		return Agent{Device: Bot}
	case client != "":
		return Agent{Browser: strings.Clone(client), System: agent.System}
	case agent.Device == Bot && has(userAgent, "Mobile") && has(userAgent, apps...):
		agent.Device = "mobile"
	}
	return agent
}

// Language returns the first choice of an Accept-Language header, in lower case, or nothing.
func Language(acceptLanguage string) string {
	tags, _, err := language.ParseAcceptLanguage(acceptLanguage[:min(len(acceptLanguage), maxHeader)])
	if err != nil || len(tags) == 0 {
		return ""
	}
	return strings.ToLower(tags[0].String())
}

// Referrer returns the host in a Referer header, or nothing if that is no name. An address could be the visitor's own.
func Referrer(header string) string {
	host := link.Host(header)
	if _, err := netip.ParseAddr(host); err == nil || len(host) > link.MaxHost || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return ""
	}
	return host
}
