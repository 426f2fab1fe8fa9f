package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is what the Go toolchain stamped into the build: a tag, or a date and a commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// source says what the program was built from.
func source() string {
	stamps := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			stamps[setting.Key] = setting.Value
		}
	}
	if stamps["vcs.revision"] == "" {
		return "an unknown commit (`go build` in a git checkout records it)"
	}
	commit := fmt.Sprintf("commit %s of %s", stamps["vcs.revision"], stamps["vcs.time"])
	if stamps["vcs.modified"] == "true" {
		return commit + " and uncommitted changes"
	}
	return commit
}

func versionCommand() *cobra.Command {
	var short bool
	command := &cobra.Command{Use: "version", Short: "Print the version, and what it was built from", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
		if short {
			fmt.Println(version())
			return
		}
		fmt.Printf("hopring %s\nBuilt from %s, by %s for %s/%s.\n", version(), source(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	}}
	command.Flags().BoolVar(&short, "short", false, "only the version")
	return command
}
