package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"hopring/client"
)

// feature is something that users do, through REST and as a command.
type feature struct {
	name    string
	call    func() error
	command []string
}

func (s *stock) features() []feature {
	ctx, ref, edits := context.Background(), client.Ref{Code: s.rare.code}, 0
	page := func(f client.Filter) func() error {
		return func() error {
			f.PageSize = 50
			for _, err := range s.api.Links(ctx, f) {
				return err
			}
			return fmt.Errorf("nothing matches %+v", f)
		}
	}
	edit := func(fields func(fresh string) client.LinkFields) func() error {
		return func() error {
			edits++
			_, err := s.api.Update(ctx, ref, client.PatchLink{LinkFields: fields(strconv.Itoa(edits))})
			return err
		}
	}
	links := func(args ...string) []string { return append([]string{"links"}, args...) }
	return []feature{
		{"A page of 50", page(client.Filter{}), links("list")},
		{"A page by tag", page(client.Filter{Tag: "rare"}), links("list", "--tag", "rare")},
		{"A page by destination", page(client.Filter{URL: s.rare.url}), links("list", "--to", s.rare.url)},
		{"A page by common text", page(client.Filter{Text: "newsletter"}), links("list", "-q", "newsletter")},
		{"A link", func() error { _, err := s.api.Get(ctx, ref); return err }, links("get", ref.Code)},
		{"A link's stats", func() error {
			_, err := s.api.Stats(ctx, client.Ref{Code: s.visited[0].code}, client.Span{})
			return err
		}, links("stats", s.visited[0].code)},
		{"The overview", func() error { _, err := s.api.Overview(ctx, "", client.Span{}); return err }, links("stats")},
		{"An edit of rules", edit(func(fresh string) client.LinkFields {
			return client.LinkFields{Rules: client.Set([]client.Rule{{Device: []string{"ios"}, To: "https://example.com/" + fresh}})}
		}), links("update", ref.Code, "--rule", "language=de:https://example.com/de")},
		{"A link's history", func() error { _, err := s.api.History(ctx, ref); return err }, links("history", ref.Code)},
		{"A QR code", func() error { _, err := s.api.QR(ctx, ref, "png", 512); return err }, links("qr", ref.Code)},
		{"A login", func() error { _, err := s.api.LogIn(ctx, "user1", "a password"); return err }, []string{"login", "user1", "--password", "a password"}},
	}
}

// flat bounds how much longer a feature may take among a thousand times the links, which no longer fit in memory.
var flat = target{most: 3}

func (b *bench) features(small, large *stock) {
	for _, s := range []*stock{small, large} {
		b.visitAll(s.Cluster, s.visited, 3)
	}
	few, many := small.features(), large.features()
	for i, f := range many {
		command := func(s *stock, f feature) func() float64 {
			return b.latency(func() error { s.Must(f.command...); return nil })
		}
		m := alternate(min(b.rounds, 3), b.latency(f.call), b.latency(few[i].call), command(large, f), command(small, few[i]))
		b.compare(f.name+", by REST", "ms", m[0], "small", m[1], flat)
		b.compare("  as a command", "ms", m[2], "small", m[3], flat)
		b.disturbance(large, b.repeatedly(f.call))
	}
}

// console has a browser do the same. The script prints a name and its milliseconds on each line.
func (b *bench) console(small, large *stock) {
	times := func(s *stock) (names []string, milliseconds []float64) {
		command := exec.Command("npm", "run", "--prefix", "web", "--silent", "bench")
		command.Env, command.Stderr = append(os.Environ(), s.Env(s.node)...), os.Stderr
		out, err := command.Output()
		if err != nil {
			b.Fatalf("npm run bench, after npm ci in web: %v\n%s", err, out)
		}
		for line := range strings.Lines(string(out)) {
			name, text, isTime := strings.Cut(strings.TrimSpace(line), "\t")
			if !isTime {
				continue
			}
			took, err := strconv.ParseFloat(text, 64)
			b.check(err)
			names, milliseconds = append(names, name), append(milliseconds, took)
		}
		return names, milliseconds
	}
	_, few := times(small)
	names, many := times(large)
	for i, name := range names {
		b.compare("Console: "+name, "ms", many[i], "small", few[i], flat)
	}
}
