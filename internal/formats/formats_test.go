package formats

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func readAll(text string, o Options) (rows []*Row, f *File, err error) {
	if f, err = Open(strings.NewReader(text), int64(len(text)), o); err == nil {
		err = f.Survey(func(*Row) {})
	}
	if err == nil {
		err = f.Rows(func(r *Row) bool { rows = append(rows, r); return true })
	}
	return rows, f, err
}

// meaning is what a file says, without its lines.
func meaning(t *testing.T, text string, o Options) string {
	t.Helper()
	rows, _, err := readAll(text, o)
	if err != nil {
		return "error: " + err.Error()
	}
	var said []string
	for _, r := range rows {
		fields, _ := json.Marshal(r.ImportRow)
		said = append(said, string(fields)+r.Refusal+r.Content)
	}
	return strings.Join(said, "\n")
}

func delimit(rows [][]string, comma rune) string {
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma = comma
	_ = w.WriteAll(rows)
	return text.String()
}

func workbook(t *testing.T, sheets ...[][]any) string {
	book := excelize.NewFile()
	for i, rows := range sheets {
		name := "Sheet" + string(rune('1'+i))
		_, _ = book.NewSheet(name)
		for j, row := range rows {
			cell, _ := excelize.CoordinatesToCellName(1, j+1)
			if err := book.SetSheetRow(name, cell, &row); err != nil {
				t.Fatal(err)
			}
		}
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func TestEverySampleAsPeopleSaveIt(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*")
	paths = slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, ".md") || strings.HasSuffix(p, "expected.json") })
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		clean := string(content)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		forms := map[string]string{"Notepad": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": wide, "old Mac": strings.ReplaceAll(clean, "\n", "\r"), "spaced": "\n\n" + clean + "\n \n"}
		if strings.HasSuffix(path, ".csv") {
			reader := csv.NewReader(strings.NewReader(clean))
			reader.FieldsPerRecord = -1
			rows, _ := reader.ReadAll()
			forms["semicolons"], forms["hint"] = delimit(rows, ';'), "sep=;\n"+delimit(rows, ';')
			forms["Unicode text"], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(delimit(rows, '\t'))
			forms["title and sum"] = delimit(slices.Concat([][]string{{"Links of March", "", ""}, {"", "", ""}}, rows[:2], [][]string{{"", ""}}, rows[2:], [][]string{{"Total", "", "12"}}), ',')
			var cells [][]any
			for _, row := range rows {
				cells = append(cells, nil)
				for _, cell := range row {
					cells[len(cells)-1] = append(cells[len(cells)-1], cell)
				}
			}
			forms["workbook"] = workbook(t, [][]any{{"Read me first"}}, cells)
			if !strings.Contains(path, "cloudflare") {
				for i, heading := range rows[0] {
					rows[0][i] = " " + strings.ToUpper(strings.ReplaceAll(heading, " ", "_")) + " "
				}
				forms["headings"] = delimit(rows, ',')
				forms["heading again"] = delimit(slices.Concat(rows[:2], rows[:1], rows[2:]), ',')
			}
			if strings.Contains(path, "yourls") {
				forms["no heading"] = delimit(rows[1:], '\t')
			}
		}
		want := meaning(t, clean, Options{})
		for name, text := range forms {
			if got := meaning(t, text, Options{}); got != want || !strings.Contains(got, "/guide") {
				t.Errorf("%s, %s: got\n%s\nwant\n%s", path, name, got, want)
			}
		}
	}
	if len(paths) != 13 {
		t.Errorf("there are %d samples", len(paths))
	}
}

func TestDates(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2030-03-14T23:59:59.999Z": {"2030-03-14", "2030/3/14", "14.03.2030", "14/3/30", "3/14/2030", "14-Mar-30", "March 14th, 2030", "Thu 14 Mar 2030", "20300314", "47556"},
		"2030-03-14T18:30:00Z": {
			"2030-03-14 18:30", "2030-03-14T20:30:00+0200", "2030-03-14 13:30:00-05", "3/14/2030 6:30 PM", "Thu, 14 Mar 2030 18:30:00 GMT",
			"Thu Mar 14 2030 19:30:00 GMT+0100 (Central European Time)", "2030-03-14 18:30:00 +0000 UTC", "1899743400", "1899743400000", "47556.770833333",
		},
		"2030-03-14T00:30:00Z": {"Mar 14, 2030 at 12:30 a.m."},
		"":                     {"", "never", "0", "N/A", "NULL"},
		"refused":              {"30/02/2030", "soon", "2030-03-14 18:30 CEST", "2030-03-14 25:00", "2030", "30 days", "13/13/2030"},
	} {
		for _, text := range spellings {
			rows, _, err := readAll("url\texpires\nhttps://example.com/\t"+text, Options{})
			if err != nil || rows[0].ExpirationDate.Value != want && (rows[0].Refusal == "" || want != "refused") {
				t.Errorf("%q: got %s, want %s", text, meaning(t, "url\texpires\nhttps://example.com/\t"+text, Options{}), want)
			}
		}
	}
}

func TestSheets(t *testing.T) {
	const a = "https://example.com/a"
	latin, _ := charmap.Windows1252.NewEncoder().String("url,title\n" + a + ",Café\n")
	unclear := "url,expires\n" + a + ",03/04/2027\n"
	two := [][]any{{"URL", "Alias", "Expires"}, {a, "007", time.Date(2030, 3, 14, 0, 0, 0, 0, time.UTC)}}
	for _, tc := range []struct {
		text string
		Options
		want string
	}{
		{unclear, Options{}, "03/04/2027 on line 2 is ambiguous: is the day first or the month? Say so with --date-order"},
		{unclear, Options{DateOrder: "mdy"}, "2027-03-04"},
		{unclear + a + ",25/04/2027\n", Options{}, "2027-04-03"},
		{unclear + a + ",25/04/2027\n" + a + ",04/25/2027\n", Options{}, "has the day first, and 04/25/2027 on line 4 the month"},
		{"url,expires\n" + a + ",2030-07-01 12:00\n", Options{Timezone: "Europe/Berlin"}, "2030-07-01T10:00:00Z"},
		{latin, Options{}, "line 2 is not UTF-8"},
		{latin, Options{Encoding: "windows-1252"}, `"title":"Café"`},
		{a + ",1.5,2\n" + a + "\n", Options{}, a + `,1.5,2"`},
		{"example.com/bad\n" + a + "\n", Options{}, `"example.com/bad"`},
		{"spring," + a + "\n", Options{}, "--column url=2 --column alias=1"},
		{a + ",spring\n" + a + ",fall\n", Options{}, "no heading"},
		{"spring," + a + "\n", Options{Columns: map[string]string{"url": "2", "alias": "1"}}, `"code":"spring"`},
		{"Ziel;Alias\n" + a + ";spring\n", Options{}, `"long_url":"` + a + `","code":"spring"`},
		{"https://old.example.com/x," + a + "\n", Options{Format: "cloudflare"}, `"long_url":"` + a + `","code":"x"`},
		{"https://old.example.com/x," + a + "\n", Options{Columns: map[string]string{"short_url": "1", "url": "2"}}, `"long_url":"` + a + `","code":"x"`},
		{"Vorher,Nachher\n" + a + "," + a + "\n", Options{}, "--column url=HEADING"},
		{"URL,Destination\nhttps://go.example.org/x," + a + "\n", Options{}, `"code":"x","host":"go.example.org"`},
		{",,,shortUrl,s\n,,,http:\",z,https:/", Options{}, "left for the destinations"},
		{"Ziel\n" + a, Options{Columns: map[string]string{"alias": "1"}}, "left for the destinations"},
		{"url,url\n" + a + "," + a + "\n", Options{}, "both headed"},
		{"url,alias\n" + a + ",1,x\n", Options{}, "it has 3 cells"},
		{"url,title\n" + a + ",\"open\n" + a + ",b\n", Options{}, "line 2: a quote is not closed"},
		{"url,title\n" + a + ",a 5\" nail\n", Options{}, `a 5\" nail`},
		{"url,alias\n" + a + ",1.23E+11\n", Options{}, "turned its code into the number"},
		{"url,alias,title\n" + a + `,="007",'=1+1` + "\n", Options{}, `"code":"007","title":"=1+1"`},
		{"url;clicks\n" + a + ";1.200\n", Options{}, `"clicks":1200`},
		{"url,password\n" + a + ",hunter2\n", Options{}, `"}it has a password`},
		{"url,active\n" + a + ",No\n", Options{}, `"disabled":true`},
		{"url,status\n" + a + ",Paused\n", Options{}, `"disabled":true`},
		{"url,max clicks\n" + a + ",some\n", Options{}, "not a whole number"},
		{workbook(t, two), Options{}, `"code":"007","expiration_date":"2030-03-14T23:59:59.999Z"`},
		{workbook(t, two, two), Options{}, "--sheet"},
		{workbook(t, two, two), Options{Sheet: "Sheet2"}, `"code":"007"`},
		{`[{"slug": "a", "url": "` + a + `"}, {"slug": "b"`, Options{}, "cut short"},
		{`{"hopring": 2, "short_code": "a", "long_url": "` + a + `", "owner": "o", "has_password": false}`, Options{}, "newer version"},
		{"/a " + a + ";\n/b " + a, Options{}, "line 2: a ; or"},
		{"", Options{}, "empty"},
		{"url,title\n" + a + ",\"Deck\nsee, " + a + "\"\n", Options{}, `"title":"Deck\nsee, `},
		{"url,title\n" + a + ",\"5 inch\nexample.com/b,x\n", Options{}, "a quote is not closed"},
		{"url,status\n" + a + ",Draft\n", Options{}, "may mean that the link is closed"},
		{"url,Offer expiry\n" + a + ",2020-01-01\n", Options{}, `--column "expires=Offer expiry"`},
		{"url,expires\n" + a + ",26-12-31\n", Options{}, "four digits"},
		{"url,created\n" + a + ",\nurl,expires\n" + a + ",2020-01-01\n", Options{}, "line 3 starts a table with other headings"},
		{"title,url\n#summer,www.example.com\nok," + a, Options{}, "#summer"},
		{"go.example.org/x,www.example.com/1\ngo.example.org/y," + a, Options{}, `"code":"x"`},
		{a + "," + a, Options{}, "which URL is the short one"},
		{"/gone " + a + " 410\n/gone " + a, Options{}, "line 1 comes first"},
		{`{"slug": "x", "url": "` + a + `", "stats": {}}`, Options{}, `"code":"x"`},
		{"short_code,long_url,owner,has_password\nx," + a + ",o,false", Options{}, `"code":"x","password":null,"owner"`},
		{workbook(t, two, [][]any{{"A", "B"}, {a, a}}), Options{}, "--sheet"},
	} {
		if got := meaning(t, tc.text, tc.Options); !strings.Contains(got, tc.want) {
			t.Errorf("%.200q: got %s, want %s", tc.text, got, tc.want)
		}
	}
}

func TestAWorkbookIsReadAsItIsSeen(t *testing.T) {
	const a = "https://example.com/a"
	book, _ := excelize.OpenReader(strings.NewReader(workbook(t, [][]any{{"URL", "Alias", "Expires"}, {a, 42, "2020-01-01"}, {"Spring", "b"}, {a, "c"}})))
	padded, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new("0000")})
	err := errors.Join(book.SetCellStyle("Sheet1", "B2", "B2", padded), book.MergeCell("Sheet1", "C2", "C3"), book.SetCellHyperLink("Sheet1", "A3", a+"?b", "External"))
	content, _ := book.WriteToBuffer()
	got := meaning(t, content.String(), Options{})
	if err != nil || !strings.Contains(got, `"code":"0042"`) || !strings.Contains(got, `?b","code":"b","expiration_date":"2020`) || strings.Count(got, "2020") != 2 {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestARowIsKnownAgainHoweverItIsSaved(t *testing.T) {
	const a = "https://example.com/a"
	content := func(text string, o Options) string {
		rows, _, err := readAll(text, o)
		if err != nil {
			t.Fatal(err)
		}
		return rows[0].Content
	}
	const sheet = "URL,Send on,Campaign\n" + a + ",3/15/2027,Spring\n"
	want := content(sheet, Options{})
	if content(workbook(t, [][]any{{"Campaign", "URL", "Send on"}, {"Spring", a, time.Date(2027, 3, 15, 0, 0, 0, 0, time.UTC)}}), Options{}) != want ||
		content(sheet, Options{Columns: map[string]string{"title": "Campaign"}}) != want || content(strings.Replace(sheet, "15", "16", 1), Options{}) == want {
		t.Errorf("not all agree with %q", want)
	}
}

func TestOnePageOfAList(t *testing.T) {
	for name, change := range map[string][2]string{
		"kutt-api-v2.json": {`"total":5`, `"total":70`}, "shlink-rest-v3.json": {`"totalItems":6`, `"totalItems":7`},
		"yourls-api-stats.json": {`"total_links":5`, `"total_links":"9"`}, "sink-export.json": {`"count": 6`, `"list_complete": false`},
	} {
		content, _ := os.ReadFile("testdata/" + name)
		for text, want := range map[string]int{string(content): 0, strings.Replace(string(content), change[0], change[1], 1): 1} {
			if _, f, err := readAll(text, Options{}); err != nil || strings.Count(strings.Join(f.Notes(), ""), "one page of a longer list") != want {
				t.Errorf("%s: %v, %q", name, err, f.Notes())
			}
		}
	}
}

func TestACopyKeepsTheSheet(t *testing.T) {
	const a = "https://example.com/a"
	for text, want := range map[string]string{
		"\ufeffMarch;\nWho;URL\n=1+1;" + a + "\n;\nBo;\nTotal;-2\n": "\ufeffMarch;\nWho;URL;Short URL;Import problem\n'=1+1;" + a + ";short;\n;\nBo;;;it has no destination\nTotal;-2\n",
		"Short URL,URL\n," + a + "\n":                               "Short URL,URL,Import problem\nshort," + a + ",\n",
		a + ",b\n" + a:                                              "url,Short URL,Import problem\n" + `"` + a + `,b",short,` + "\n" + a + ",short,\n",
		workbook(t, [][]any{{"URL"}, {a, "kept"}}):                  "URL,,Short URL,Import problem\n" + a + ",kept,short\n",
	} {
		rows, f, err := readAll(text, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		c := f.NewCopy(&out)
		for _, r := range rows {
			c.Add(r, map[bool]string{true: "short"}[r.Refusal == ""])
		}
		err = c.Close()
		got := out.String()
		if f.IsWorkbook() {
			book, _ := excelize.OpenReader(&out)
			cells, _ := book.GetRows("Sheet1")
			got = delimit(cells, ',')
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

// FuzzOpen holds that a file that passes its survey can be read and copied, with its rows in order.
func FuzzOpen(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.*")
	for _, path := range append(paths, "testdata/_redirects") {
		content, _ := os.ReadFile(path)
		f.Add(string(content))
	}
	f.Add("Who;URL;Expires;Tags\nA;https://a.example/;3/14/30 6:30 PM;a|b\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Open(strings.NewReader(text), int64(len(text)), Options{})
		surveyed := 0
		if err != nil || file.Survey(func(*Row) { surveyed++ }) != nil {
			return
		}
		c, line := file.NewCopy(new(bytes.Buffer)), 1
		err = file.Rows(func(r *Row) bool {
			if surveyed--; r.Line < line {
				t.Fatalf("line %d after %d", r.Line, line)
			}
			line = r.Line
			c.Add(r, "short")
			return true
		})
		if err != nil || c.Close() != nil || surveyed != 0 {
			t.Fatal(err, surveyed)
		}
	})
}
