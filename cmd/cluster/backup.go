package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"hopring/client"
)

func backupCommand() *cobra.Command {
	var options client.BackupOptions
	command := clientCommand(&cobra.Command{Use: "backup FILE", Short: "Write the whole cluster to one file, while it serves", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) error {
			summary, err := writeBackup(ctx, r, args[0], options)
			if err != nil {
				return err
			}
			return r.print(summary, func() { fmt.Printf("Wrote %d links to %s (%d bytes).\n", summary.Links, args[0], summary.Bytes) })
		})
	command.Flags().BoolVar(&options.Stale, "stale", false, "when the quorum is gone for good: take each shard's freshest surviving copy")
	command.Flags().BoolVar(&options.Partial, "partial", false, "like --stale, and leave out the shards that have no surviving copy")
	return command
}

// written is a backup that has just been taken.
type written struct {
	client.BackupSummary
	client.BackupGaps
}

// writeBackup replaces the file only with a backup that it has checked.
func writeBackup(ctx context.Context, r *remote, path string, options client.BackupOptions) (summary written, err error) {
	err = replaceFile(path, func(file *os.File) (err error) {
		bar := newBar("backing up", -1, progressbar.OptionShowBytes(true), progressbar.OptionShowCount())
		summary.BackupGaps, err = r.Backup(ctx, io.MultiWriter(file, bar), options)
		if _ = bar.Finish(); err == nil {
			summary.BackupSummary, err = checkBackup(file)
		}
		return err
	})
	if err == nil && summary.Unconfirmed != "" {
		say("These had no leader, so their last writes may be missing: %s.", summary.Unconfirmed)
	}
	if err == nil && summary.LeftOut != "" {
		say("No running node has these, so their links are left out: %s.", summary.LeftOut)
	}
	return summary, err
}

func checkBackup(file *os.File) (client.BackupSummary, error) {
	info, err := file.Stat()
	if err != nil {
		return client.BackupSummary{}, err
	}
	say("checking the file…")
	return client.CheckBackup(file, info.Size())
}

func restoreCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "restore FILE", Short: "Put a backup into an empty cluster of any shape", Args: cobra.ExactArgs(1),
		Long: "Put a backup into an empty cluster of any shape. If it is interrupted, run it again.\n" +
			"Give the new cluster's key; afterwards, only the keys in the backup work.",
	}, func(ctx context.Context, r *remote, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		summary, err := checkBackup(file)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		bar := newBar("restoring", summary.Links, progressbar.OptionShowCount())
		err = r.Restore(ctx, file, summary, func(links int64) { _ = bar.Add64(links) })
		if _ = bar.Finish(); errors.Is(err, context.Canceled) {
			return errors.New("the restore is not finished, so run it again")
		}
		if err != nil {
			return err
		}
		return r.print(summary, func() {
			fmt.Printf("Restored %d links. From now on, use the keys of the cluster that was backed up.\n", summary.Links)
		})
	})
}
