package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hopring/internal/settings"
)

var write = flag.Bool("write", false, "rewrite the reference pages")

const generated = "<!-- scripts/generate writes this page from the code. -->\n"

// cell keeps text from ending a table's cell or being taken for markup.
var cell = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace

func flagRow(f *pflag.Flag) string {
	name := "`--" + f.Name + "`"
	if f.Shorthand != "" {
		name += ", `-" + f.Shorthand + "`"
	}
	value := strings.Trim(f.DefValue, "[]")
	if slices.Contains([]string{"", "0", "0s", "false"}, value) {
		return fmt.Sprintf("| %s | | %s |\n", name, cell(f.Usage))
	}
	return fmt.Sprintf("| %s | `%s` | %s |\n", name, value, cell(f.Usage))
}

const flagHeading = "\n| Flag | Default | Meaning |\n|---|---|---|\n"

func describeCommand(page *strings.Builder, c *cobra.Command, shared *pflag.FlagSet) {
	if c.HasSubCommands() {
		for _, sub := range c.Commands() {
			describeCommand(page, sub, shared)
		}
		return
	}
	fmt.Fprintf(page, "\n## `%s %s`\n\n%s\n", c.Parent().CommandPath(), c.Use, cell(strings.TrimSuffix(cmp.Or(c.Long, c.Short), "."))+".")
	heading := flagHeading
	c.Flags().VisitAll(func(f *pflag.Flag) {
		if same := shared.Lookup(f.Name); same == nil || same.Usage != f.Usage {
			page.WriteString(heading + flagRow(f))
			heading = ""
		}
	})
}

func commandsPage() string {
	var page strings.Builder
	page.WriteString(generated + "# Commands\n\nEvery flag is also a variable: `--data` is `HOPRING_DATA`. A command exits with 0 when it is done, 1 on failure and 2 on\n" +
		"wrong usage. Results go to standard output, and progress and logs to standard error. Those that talk to a cluster take:\n" + flagHeading)
	shared := clientCommand(&cobra.Command{}, nil).Flags()
	shared.VisitAll(func(f *pflag.Flag) { page.WriteString(flagRow(f)) })
	page.WriteString("\n`hopring completion bash`, `zsh` or `fish` prints a shell's completions.\n")
	describeCommand(&page, newRoot(), shared)
	return page.String()
}

func settingsPage() string {
	page := generated + "# Settings\n\n`hopring settings set NAME VALUE` changes one on every node, and `hopring settings reset NAME` puts its default back.\n" +
		"A list is comma-separated. A length of time is written like `90s`, `10m`, `30d` or `5y`. A rate is written like `10/s`,\n" +
		"`600/m`, `30/h` or `off`; that many are allowed at once, and the allowance refills over the period.\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
	for _, s := range settings.All {
		page += strings.Replace(fmt.Sprintf("| `%s` | `%s` | %s |\n", s.Name, strings.ReplaceAll(s.Default, ",", ", "), cell(s.Help)), "``", "", 1)
	}
	return page
}

func TestTheReferencePagesAreTheCode(t *testing.T) {
	for path, want := range map[string]string{"../../docs/commands.md": commandsPage(), "../../docs/settings.md": settingsPage()} {
		if *write {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date (%v); run scripts/generate", path, err)
		}
	}
}

var (
	commandLine = regexp.MustCompile("(?m)^(?:\\./)?hopring ([^#>\n]*)")
	word        = regexp.MustCompile(`"[^"]*"|\S+`)
	pageLink    = regexp.MustCompile(`\]\(([\w./]*)(?:#([\w-]+))?\)`)
)

func TestTheManualsCommandsAndLinksExist(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	top, _ := filepath.Glob("../../*.md")
	commands := 0
	for _, path := range append(pages, top...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range commandLine.FindAllStringSubmatch(string(text), -1) {
			commands++
			if err := parse(word.FindAllString(line[1], -1)); err != nil {
				t.Errorf("%s: %s: %v", path, line[0], err)
			}
		}
		for _, link := range pageLink.FindAllStringSubmatch(string(text), -1) {
			target, err := text, error(nil)
			if link[1] != "" {
				target, err = os.ReadFile(filepath.Join(filepath.Dir(path), link[1]))
			}
			if heading := "# " + strings.ReplaceAll(link[2], "-", " ") + "\n"; err != nil || link[2] != "" && !strings.Contains(strings.ToLower(string(target)), heading) {
				t.Errorf("%s links to %s, which is not there", path, link[0])
			}
		}
	}
	if commands < 20 {
		t.Errorf("only %d commands were found", commands)
	}
}

func parse(words []string) error {
	command, rest, err := newRoot().Find(words)
	if err == nil {
		err = command.ParseFlags(rest)
	}
	if err == nil {
		err = command.ValidateArgs(command.Flags().Args())
	}
	return err
}
