package link

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/language"

	"hopring/internal/pb"
)

// Limits on a link's rules and variants.
const (
	MaxRules    = 50
	MaxVariants = 20
	// MaxChoices bounds the bytes of all of a link's rules, and again of its variants.
	MaxChoices     = 64 << 10
	MaxWeight      = 1_000_000
	maxVariantName = 50
)

// Devices are what a rule can ask of a visitor's device: its kind, or its system.
var Devices = []string{"mobile", "tablet", "desktop", "tv", "bot", "ios", "android", "windows", "macos", "linux", "chromeos"}

// Visitor is what rules and variants need to know. Each is asked only if it matters.
type Visitor interface {
	// Device returns two of Devices, a kind and a system; either may be empty.
	Device() (kind, system string)
	// Language is the visitor's first choice, in lower case.
	Language() string
	Country() string
	// Lot is a number that is the same for this visitor and subject on every node, and otherwise random.
	Lot(subject string) uint64
}

// Personal reports whether l's answer depends on the visit, so that it must never be cached.
func Personal(l *pb.Link) bool {
	return l.PasswordHash != "" || l.MaxVisits > 0 || len(l.Rules) > 0 || len(l.Variants) > 0
}

// UsedUp reports whether l has had all its visits.
func UsedUp(l *pb.Link) bool { return l.MaxVisits > 0 && l.Visits >= l.MaxVisits }

// Status returns the status that l redirects with.
func Status(l *pb.Link) int {
	switch status := int(l.RedirectStatus); {
	case status == 0, status == http.StatusMovedPermanently && Personal(l):
		return http.StatusFound
	case status == http.StatusPermanentRedirect && Personal(l):
		return http.StatusTemporaryRedirect
	default:
		return status
	}
}

// ParseStatus checks a redirect_status, and returns zero for the default.
func ParseStatus(status int) (uint32, error) {
	switch status {
	case http.StatusFound:
		return 0, nil
	case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return uint32(status), nil
	}
	return 0, fmt.Errorf("must be 301, 302, 307 or 308, not %d", status)
}

// Choose returns where the link under key sends a visitor: the first rule that matches, else a variant, else its URL.
func Choose(key string, l *pb.Link, v Visitor) (to Destination, variant string) {
	for _, rule := range l.Rules {
		if matches(rule, v) {
			return rule.To, ""
		}
	}
	if len(l.Variants) > 0 {
		picked := Pick(l.Variants, v.Lot(key))
		return picked.To, picked.Name
	}
	return l, ""
}

func matches(r *pb.Rule, v Visitor) bool {
	if len(r.Devices) > 0 {
		if kind, system := v.Device(); !slices.Contains(r.Devices, kind) && !slices.Contains(r.Devices, system) {
			return false
		}
	}
	if len(r.Languages) > 0 {
		spoken := v.Language() + "-"
		if !slices.ContainsFunc(r.Languages, func(want string) bool { return strings.HasPrefix(spoken, strings.ToLower(want)+"-") }) {
			return false
		}
	}
	return len(r.Countries) == 0 || slices.Contains(r.Countries, v.Country())
}

// Pick returns the variant for a visitor's lot. Changing the weights moves as few visitors as it can between neighbours.
func Pick(variants []*pb.Variant, lot uint64) *pb.Variant {
	var total uint64
	for _, v := range variants {
		total += uint64(v.Weight)
	}
	point := lot >> 32 * total >> 32
	for _, v := range variants {
		if point < uint64(v.Weight) {
			return v
		}
		point -= uint64(v.Weight)
	}
	return variants[0]
}

// ParseRule checks a rule's conditions, and spells them as they are compared.
func ParseRule(devices, languages, countries []string) (*pb.Rule, error) {
	r := &pb.Rule{}
	for _, device := range devices {
		if r.Devices = append(r.Devices, strings.ToLower(device)); !slices.Contains(Devices, strings.ToLower(device)) {
			return nil, fmt.Errorf("%q is not a device; they are %s", Clip(device), strings.Join(Devices, ", "))
		}
	}
	for _, name := range languages {
		tag, err := language.Parse(name)
		if err != nil {
			return nil, fmt.Errorf("%q is not a language; write one like de or pt-BR", Clip(name))
		}
		r.Languages = append(r.Languages, tag.String())
	}
	for _, name := range countries {
		region, err := language.ParseRegion(name)
		if region = region.Canonicalize(); err != nil || !region.IsCountry() {
			return nil, fmt.Errorf("%q is not a country; write its two letters, like DE", Clip(name))
		}
		r.Countries = append(r.Countries, region.String())
	}
	if len(devices)+len(languages)+len(countries) == 0 {
		return nil, errors.New("needs a device, a language or a country")
	}
	return r, nil
}

// CheckVariants refuses a split whose names or weights make no sense.
func CheckVariants(variants []*pb.Variant) error {
	names, total := map[string]bool{}, 0
	for _, v := range variants {
		switch n := utf8.RuneCountInString(v.Name); {
		case n == 0 || n > maxVariantName:
			return fmt.Errorf("the name %q has %d characters; use 1 to %d", Clip(v.Name), n, maxVariantName)
		case names[v.Name]:
			return fmt.Errorf("two are named %q", v.Name)
		}
		names[v.Name] = true
		total += int(v.Weight)
	}
	if len(variants) > 0 && total == 0 {
		return errors.New("at least one needs a weight above 0")
	}
	return nil
}

// Stricter reports whether a turns away any visitor whom b lets on.
func Stricter(a, b *pb.Link) bool {
	return a.Disabled && !b.Disabled || a.PasswordHash != "" && b.PasswordHash == "" || a.StartsAt > b.StartsAt || UsedUp(a) && !UsedUp(b) ||
		a.ExpiresAt != 0 && (b.ExpiresAt == 0 || a.ExpiresAt < b.ExpiresAt) || a.MaxVisits != 0 && (b.MaxVisits == 0 || a.MaxVisits < b.MaxVisits)
}
