package test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"hopring/internal/wire"
)

// list follows the cursors to the end.
func list(api caller, query string) (links []wire.Link) {
	api.t.Helper()
	for cursor := new(""); cursor != nil; {
		page := decode[wire.Page[wire.Link]](api.t, api.expect(http.StatusOK, "GET /urls?"+query+"&cursor="+*cursor, nil).Body)
		links, cursor = append(links, page.Items...), page.NextCursor
	}
	return links
}

func codes(links []wire.Link) (codes []string) {
	for _, l := range links {
		codes = append(codes, l.ShortCode)
	}
	return codes
}

func TestPagesNeitherSkipNorRepeat(t *testing.T) {
	c := newCluster(t).Found("", "", "", "")
	api := admin(t, c, c.Nodes[0])
	var want []string
	for i := range 60 {
		want = slices.Insert(want, 0, admin(t, c, c.Nodes[i%4]).create(object{"long_url": fmt.Sprint("https://example.com/", i)}).ShortCode)
	}
	if page := decode[wire.Page[wire.Link]](t, api.expect(http.StatusOK, "GET /urls?limit=60", nil).Body); !slices.Equal(codes(page.Items), want) || page.NextCursor != nil {
		t.Errorf("got %v, want %v and no cursor", codes(page.Items), want)
	}
	seeded := api.seed(700, 0)

	w := startWriters(t, c, c.Nodes[1])
	w.await(10)
	got := list(admin(t, c, c.Nodes[2]), "limit=7")
	w.stop()
	seen := map[string]int{}
	for _, l := range got {
		seen[l.ShortCode]++
	}
	for code := range seeded {
		if seen[code] != 1 {
			t.Fatalf("%s came %d times", code, seen[code])
		}
	}
	newestFirst := slices.IsSortedFunc(got, func(a, b wire.Link) int { return b.CreatedAt.Compare(a.CreatedAt) })
	if len(seen) != len(got) || !newestFirst || !slices.Equal(codes(got[len(got)-60:]), want) {
		t.Errorf("%d links, %d different; newest first: %v", len(got), len(seen), newestFirst)
	}
	for _, bad := range []string{"cursor=junk", "limit=0", "limit=1001"} {
		api.expect(http.StatusUnprocessableEntity, "GET /urls?"+bad, nil)
	}
}

func TestFilters(t *testing.T) {
	c := newCluster(t, "--shards", "2").Found("")
	root := admin(t, c, c.Nodes[0])
	one, two := newUser(root, "one", ""), newUser(root, "two", "")
	const to = "https://example.com/same"
	one.create(object{"long_url": to, "custom_alias": "a", "tags": []string{"x"}, "title": "Große Straße"})
	two.create(object{"long_url": to, "custom_alias": "b", "tags": []string{"x", "Yonder"}})
	one.create(object{"long_url": to, "custom_alias": "c", "tags": []string{"x"}})
	one.expect(http.StatusOK, "PATCH /urls/c", object{"long_url": "https://example.com/Needle", "tags": []string{"z"}})
	one.create(object{"long_url": to, "custom_alias": "d", "tags": []string{"x"}})
	one.expect(http.StatusNoContent, "DELETE /urls/d", nil)
	// More than one look at a shard covers, between the search and what it finds.
	root.seed(6000, 0)
	for _, tc := range []struct {
		who         caller
		query, want string
	}{
		{one, "", "[c a]"}, {two, "", "[b]"}, {root, "owner=ONE", "[c a]"},
		{one, "tag=x", "[a]"}, {root, "tag=x", "[b a]"}, {root, "tag=z", "[c]"}, {root, "tag=none", "[]"},
		{two, "long_url=" + to, "[b]"}, {root, "long_url=" + to, "[b a]"}, {root, "long_url=" + to + "&tag=Yonder", "[b]"},
		{root, "q=/nEEDLE", "[c]"}, {root, "q=STRA%C3%9FE", "[a]"}, {root, "q=yonder", "[b]"}, {one, "q=yonder", "[]"},
		{root, "q=" + c.Nodes[0].URL() + "/A", "[a]"}, {two, "q=" + c.Nodes[0].URL() + "/a", "[]"}, {root, "q=https://example.org/a", "[]"},
	} {
		if got := fmt.Sprint(codes(list(tc.who, tc.query))); got != tc.want {
			t.Errorf("%q: got %.100s, want %s", tc.query, got, tc.want)
		}
	}
	if all, few := decode[[]wire.Link](t, c.Must("links", "list", "--json", "--limit", "0")), decode[[]wire.Link](t, c.Must("links", "list", "--json")); len(all) != 6003 || len(few) != 50 {
		t.Errorf("the command listed %d and %d", len(all), len(few))
	}
}
