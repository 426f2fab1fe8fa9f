package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hopring/client"
	"hopring/internal/wire"
)

// optional is a flag that is sent only if it was given.
func optional[T any](flags *pflag.FlagSet, name string, value *T) wire.Optional[T] {
	return wire.Optional[T]{Given: flags.Changed(name), Value: *value}
}

// clearable is optional for a flag whose zero value clears the field.
func clearable[T comparable](flags *pflag.FlagSet, name string, value *T) wire.Optional[T] {
	var zero T
	return wire.Optional[T]{Given: flags.Changed(name), Null: *value == zero, Value: *value}
}

// fieldFlags adds the flags that create and update share, and returns what reads them.
func fieldFlags(f *pflag.FlagSet) func() (client.LinkFields, error) {
	expires := f.String("expires", "", "a date, an RFC 3339 time, or never")
	starts := f.String("starts", "", "a date or an RFC 3339 time before which it answers 404")
	title := f.String("title", "", "a title")
	tags := f.StringSlice("tags", nil, "tags, comma-separated")
	disabled := f.Bool("disabled", false, "answer 410")
	status := f.Int("redirect-status", 302, "301, 302, 307 or 308")
	forward := f.Bool("forward-query", true, "add the visitor's query to the destination")
	password := f.String("link-password", "", "a password that visitors must type")
	visits := f.Int64("max-visits", 0, "how many redirects it gives in all; 0 for no limit")
	rules := f.StringArray("rule", nil, "device=ios,android:URL, or language= or country=, joined with &; repeat it, and the first match wins")
	variants := f.StringArray("variant", nil, "NAME=WEIGHT:URL; repeat it for each arm of a split")
	return func() (fields client.LinkFields, err error) {
		fields = client.LinkFields{
			ExpirationDate: optional(f, "expires", expires), StartsAt: clearable(f, "starts", starts),
			Title: optional(f, "title", title), Tags: optional(f, "tags", tags), Disabled: optional(f, "disabled", disabled),
			RedirectStatus: optional(f, "redirect-status", status), ForwardQuery: optional(f, "forward-query", forward),
			Password: clearable(f, "link-password", password), MaxVisits: clearable(f, "max-visits", visits),
		}
		if fields.Rules, err = parseEach(f, "rule", *rules, parseRule); err == nil {
			fields.Variants, err = parseEach(f, "variant", *variants, parseVariant)
		}
		return fields, err
	}
}

// parseEach reads a flag that is repeated. Given once and empty, it clears the list.
func parseEach[T any](f *pflag.FlagSet, name string, texts []string, parse func(string) (T, bool)) (wire.Optional[[]T], error) {
	items := []T{}
	for _, text := range texts {
		if text == "" {
			continue
		}
		item, ok := parse(text)
		if !ok {
			return wire.Optional[[]T]{}, usagef("--%s %q: write %s", name, text, f.Lookup(name).Usage)
		}
		items = append(items, item)
	}
	return optional(f, name, &items), nil
}

func parseRule(text string) (rule client.Rule, ok bool) {
	conditions, to, ok := strings.Cut(text, ":")
	lists := map[string]*[]string{"device": &rule.Device, "language": &rule.Language, "country": &rule.Country}
	for condition := range strings.SplitSeq(conditions, "&") {
		name, values, _ := strings.Cut(condition, "=")
		if lists[name] == nil {
			return rule, false
		}
		*lists[name] = strings.Split(values, ",")
	}
	rule.To = to
	return rule, ok
}

func parseVariant(text string) (client.Variant, bool) {
	name, rest, _ := strings.Cut(text, "=")
	share, to, ok := strings.Cut(rest, ":")
	weight, err := strconv.Atoi(share)
	return client.Variant{Name: name, Weight: weight, To: to}, ok && err == nil
}

// compact writes a value of the API on one line.
func compact(v any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	if encoder.SetEscapeHTML(false); encoder.Encode(v) != nil {
		return fmt.Sprint(v)
	}
	return strings.TrimSpace(out.String())
}
