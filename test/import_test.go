package test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hopring/internal/wire"
	"hopring/test/rig"
)

const samples = "../internal/formats/testdata"

func TestEverySampleIsImported(t *testing.T) {
	c, n, api := single(t)
	type sample struct {
		Code, URL string
		Refuse    bool
	}
	for name, links := range decode[map[string][]sample](t, read(t, samples, "expected.json")) {
		// Each goes to a domain of its own.
		domain, path := strings.NewReplacer("_", "", ".", "-").Replace(name)+".example", filepath.Join(samples, name)
		c.Must("domains", "add", domain)
		args := []string{"links", "import", path, "--json", "--domain-map", "go.example.org=" + domain + ",default=" + domain}
		dry, before := decode[wire.ImportReport](t, c.Run(append(args, "--dry-run")...).Out), len(list(api, "domain="+domain))
		o := c.Run(args...)
		report := decode[wire.ImportReport](t, o.Out)
		exported := c.Must("links", "export", "--domain", domain)
		again := decode[wire.ImportReport](t, api.expect(http.StatusOK, "POST /imports?overwrite=true&domain_map="+args[5], read(t, path)).Body)
		if again.Unchanged != report.Created || !slices.Equal(again.Refusals, report.Refusals) || c.Must("links", "export", "--domain", domain) != exported {
			t.Errorf("%s again: %+v", name, again)
		}
		closed := 0
		for _, l := range links {
			a := visit(n, (&url.URL{Path: l.Code}).EscapedPath(), "Host", domain)
			if redirected := a.Status/100 == 3; redirected == l.Refuse || redirected && a.Location() != l.URL {
				t.Errorf("%s: %+v: got %v", name, l, a)
			}
			if l.Refuse {
				closed++
			}
		}
		if report.Rows != len(links) || report.Refused+report.Restricted != closed || o.Code != min(report.Refused, 1) || strings.Count(o.Err, ": line ") != report.Refused || before != 0 || dry.Created != report.Created {
			t.Errorf("%s: %+v, after a dry run of %+v", name, o, dry)
		}
	}
	l := api.get("aB3xZ?domain=shlink-rest-v3-json.example")
	if l.Title != `Guide, "second" edition` || l.Clicks < 42 || l.Clicks > 43 || !slices.Equal(l.Tags, []string{"docs", "launch"}) || l.CreatedAt.Format(time.RFC3339) != "2025-03-01T09:15:00Z" || l.ExpirationDate != nil {
		t.Errorf("%+v", l)
	}
	if a := visit(n, "app", "Host", "sink-export-json.example", "User-Agent", agents[1].text); a.Location() != "https://example.com/app/ios" || api.get("007?domain=yourls-url-table-csv.example").Title != "Café & bar" {
		t.Errorf("got %v", a)
	}
}

func TestImportConflictsAndDomains(t *testing.T) {
	c, n, root := single(t)
	user := newUser(root, "user1", "")
	load := func(api caller, text string, flags ...string) rig.Output {
		return c.RunWith([]string{"HOPRING_URL=" + n.URL(), "HOPRING_KEY=" + api.key}, text, append([]string{"links", "import", "-"}, flags...)...)
	}
	user.create(object{"long_url": "https://example.com/old", "custom_alias": "Mine", "password": "p"})
	user.create(object{"long_url": "https://example.com/open", "custom_alias": "open"})
	root.create(object{"long_url": "https://example.com/theirs", "custom_alias": "theirs"})
	const sheet = "alias,url,disabled\nmine,https://example.com/new\nopen,https://example.com/open,yes\nTHEIRS,https://example.com/x\n" +
		"a,https://example.com/1\na,https://example.com/2\na,https://example.com/1\n"
	o := load(user, sheet)
	fails(t, o, 1, "line 2: mine: its link Mine exists with another destination", "line 3: open: its link open exists without the restrictions", "line 4: THEIRS: the code is taken", "line 6: a: line 5 has this code too")
	says(t, o.Out, "1 created, 1 there already, 4 refused")
	says(t, load(user, sheet, "--overwrite").Out, "2 overwritten, 2 there already, 2 refused")
	if mine := user.get("mine"); mine.LongURL != "https://example.com/new" || !mine.HasPassword || !user.get("open").Disabled {
		t.Errorf("%+v", mine)
	}
	must(t, redirects(n, map[string]string{"THEIRS": "https://example.com/theirs", "a": "https://example.com/1"}))
	if out := c.RunWith([]string{"HOPRING_URL=" + n.URL(), "HOPRING_KEY=" + user.key}, "", "links", "export").Out; strings.Count(out, "\n") != 3 || strings.Contains(out, "theirs") {
		t.Errorf("a user's export:\n%s", out)
	}

	const several = "short url,long url\nhttps://one.example/x,https://example.com/1\nhttps://two.example/x,https://example.com/2\nhttps://bit.ly/x,https://example.com/3\n"
	fails(t, load(root, several), 1, "bit.ly, one.example, two.example", "--domain-map")
	c.Must("domains", "add", "two.example")
	says(t, load(root, several, "--domain-map", "one.example=default,bit.ly=skip").Out, "2 created, 1 skipped")
	if one, two := visit(n, "x", "Host", "one.example"), visit(n, "x", "Host", "two.example"); one.Location() != "https://example.com/1" || two.Location() != "https://example.com/2" {
		t.Errorf("got %v and %v", one, two)
	}
	fails(t, c.Run("domains", "add", "one.example"), 1, "would hide them")
	c.Must("domains", "remove", "one.example")
	c.Must("domains", "add", "one.example")
	fails(t, load(root, several, "--date-order", "ymd"), 2, "dmy or mdy")
}

func TestAnInterruptedCampaignIsFinished(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	// Every row is there twice, and all lead to one page.
	const rows = 30_000
	sheet := []byte("Recipient,Landing page\n")
	for i := range rows {
		sheet = fmt.Appendf(sheet, "%d,https://example.com/offer\n", i%(rows/2))
	}
	path := write(t, "campaign.csv", string(sheet))
	first := rig.Start(t, c.Env(c.Nodes...), rig.Program, "links", "import", path)
	rig.Eventually(t, "some rows are in", func() error {
		if len(decode[wire.Page[wire.Link]](t, admin(t, c, c.Nodes[1]).call("GET /urls?limit=1", nil).Body).Items) == 0 {
			return errors.New(first.Log())
		}
		return nil
	})
	first.Kill()
	c.Nodes[0].Kill()
	c.RunWith(c.Env(c.Nodes...), "", "links", "import", path, "--output", path+".out")
	copied, err := csv.NewReader(strings.NewReader(read(t, path+".out"))).ReadAll()
	must(t, err)
	links := map[string]string{}
	for _, row := range copied[1:] {
		links[row[2][strings.LastIndex(row[2], "/")+1:]] = row[1]
	}
	for _, again := range []string{path, path + ".out"} {
		says(t, c.Must("links", "import", again, "--domain-map", "127.0.0.1=default"), fmt.Sprint("0 created, ", rows, " there already"))
	}
	c.Nodes[0].Start()
	if total := c.Settle().Links; total != rows || len(links) != rows {
		t.Errorf("%d links, and %d in the sheet", total, len(links))
	}
}

// randomLink returns a request with some of all that a link can have, in texts that files find awkward.
func randomLink(random *rand.Rand, i int) object {
	awkward := []string{"=1+1", "-a", "'+b", "'", " c ", `"d",e;f`, "g\nh", "[i]", `="7"`, "NULL", "007", "é😀", "<j&amp;>", "#k", "@l", `\m`, "never", "a|b"}
	text := func() string { return awkward[random.IntN(len(awkward))] }
	to := func() string { return fmt.Sprintf("https://bücher.example/%d/a b,c?d=\"%d\"#'", i, random.IntN(9)) }
	fields := object{"long_url": to()}
	for _, option := range []object{
		{"custom_alias": fmt.Sprint([]string{"-", "+", "@", "Café/", "00", "😀"}[random.IntN(6)], i)}, {"domain": "links.example"},
		{"title": text()}, {"tags": []string{text(), text()}}, {"expiration_date": "never"}, {"starts_at": "2020-02-03T04:05:06.789Z"},
		{"disabled": true}, {"max_visits": 1 + random.IntN(3)}, {"redirect_status": 308}, {"forward_query": false},
		{"rules": []object{{"country": []string{"DE"}, "device": []string{"ios"}, "to": to()}}},
		{"variants": []object{{"name": text(), "weight": 1, "to": to()}}},
	} {
		for name, value := range option {
			if random.IntN(4) == 0 {
				fields[name] = value
			}
		}
	}
	if i%100 == 0 {
		fields["password"] = password
	}
	return fields
}

func TestAnExportImportsAsEqualLinks(t *testing.T) {
	c, n, root := single(t)
	c.Must("domains", "add", "links.example")
	random, owners := rand.New(rand.NewPCG(7, 7)), []caller{root, newUser(root, "Üser", "")}
	for i := range 600 {
		l := owners[i%2].create(randomLink(random, i))
		if i%5 == 0 {
			root.expect(http.StatusOK, "PATCH /urls/"+url.PathEscape(l.ShortCode)+"?domain="+l.Domain, object{"expiration_date": "2021-01-01"})
		}
		visit(n, url.PathEscape(l.ShortCode), "Host", l.Domain+".")
	}
	c.Must("links", "import", filepath.Join(samples, "shlink-rest-v3.json"))
	locked := root.create(object{"long_url": "https://example.com/locked", "password": password})
	plain := root.create(object{"long_url": "https://example.com/plain"})
	n.Stop(t) // which sends the last clicks
	n.Start().Await("ready")
	export := func(c *rig.Cluster, without string) []string {
		c.Must("settings", "set", "base_url", "https://go.example.org")
		lines := strings.Split(c.Must("links", "export"), "\n")
		return slices.Sorted(slices.Values(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, without) })))
	}

	for format, without := range map[string]string{"jsonl": "nothing is left out", "csv": "password_hash"} {
		empty := newCluster(t, "--shards", "2").Found("")
		text := c.Must("links", "export", "--format", format)
		file := write(t, "links."+format, text)
		fails(t, empty.Run("links", "import", file), 1, "links.example", "--domain-map")
		empty.Must("domains", "add", "links.example")
		o := empty.Run("links", "import", file)
		got, want := export(empty, without), export(c, without)
		for i := range want {
			if len(got) != len(want) || got[i] != want[i] || len(want) < 600 {
				t.Fatalf("%s: %d of %d links, and\n%s\nwant\n%s\n%+v", format, len(got), len(want), got[min(i, len(got)-1)], want[i], o)
			}
		}
		if again := decode[wire.Link](t, admin(t, empty, empty.Nodes[0]).expect(http.StatusOK, "POST /urls", object{"long_url": plain.LongURL}).Body); again.ShortCode != plain.ShortCode {
			t.Errorf("a plain request no longer finds its link: %+v", again)
		}
		if format == "jsonl" {
			if a := submit(empty.Nodes[0], locked.ShortCode, password); a.Location() != locked.LongURL || o.Code != 0 {
				t.Errorf("got %v after %+v", a, o)
			}
			continue
		}
		fails(t, o, 1, locked.ShortCode+": it has a password", "7 of")
		cells, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if risky := slices.IndexFunc(slices.Concat(cells...), func(cell string) bool { return strings.IndexAny(cell, "=+-@") == 0 }); err != nil || risky >= 0 {
			t.Errorf("cell %d would be run; %v", risky, err)
		}
	}
}
