package client

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/sync/errgroup"

	"hopring/internal/backup"
	"hopring/internal/pb"
	"hopring/internal/wire"
)

const (
	// uploadBytes is how much of a backup goes in one request, and uploads is how many go at once.
	uploadBytes = 1 << 20
	uploads     = 3
)

// download opens a response of any length. It uses net/http, which ends a body when ctx does.
func (c *Client) download(ctx context.Context, path string) (resp *http.Response, err error) {
	err = c.failover(ctx, func(base string) (bool, error) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, base+path, nil)
		if err != nil {
			return false, err
		}
		req.Header.Set("Authorization", c.authorization)
		if resp, err = http.DefaultClient.Do(req); err != nil { //nolint:bodyclose // The caller closes it.
			return true, unreachable(base, err)
		}
		if resp.StatusCode == http.StatusOK {
			return false, nil
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20)) // Without it, the status is the message.
		return resp.StatusCode >= http.StatusBadGateway, problemIn(resp.StatusCode, body)
	})
	return resp, err
}

// BackupGaps names the groups that a backup has from a survivor and not from a leader, and those that it lacks.
type BackupGaps struct {
	Unconfirmed string `json:"unconfirmed,omitempty"`
	LeftOut     string `json:"left_out,omitempty"`
}

// Backup writes a backup of the whole cluster to w. It has gaps only if the options allow them.
func (c *Client) Backup(ctx context.Context, w io.Writer, o BackupOptions) (BackupGaps, error) {
	resp, err := c.download(ctx, fmt.Sprintf("/api/v1/backup?stale=%t&partial=%t", o.Stale, o.Partial))
	if err != nil {
		return BackupGaps{}, err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(w, resp.Body); err != nil {
		return BackupGaps{}, fmt.Errorf("the backup was cut short: %w", err)
	}
	return BackupGaps{resp.Header.Get(wire.HeaderUnconfirmed), resp.Header.Get(wire.HeaderLeftOut)}, nil
}

// BackupSummary describes a backup that is whole.
type BackupSummary = backup.Summary

// CheckBackup reads a whole backup, and says what is in it or what is wrong with it.
func CheckBackup(file io.ReaderAt, size int64) (BackupSummary, error) {
	return backup.Check(file, size)
}

// Restore puts a backup that CheckBackup has passed into an empty cluster, or
// finishes doing so. progress is told of each number of links that is in.
// Afterwards only the backup's keys work.
func (c *Client) Restore(ctx context.Context, file io.ReaderAt, checked BackupSummary, progress func(links int64)) error {
	state, err := fetch[wire.Restore](ctx, c, &call{method: http.MethodPost, path: "/api/v1/restores", in: wire.Restore{Checksum: checked.Checksum}})
	if err != nil || state.Done {
		return err
	}
	send := func(ctx context.Context, frame *pb.BackupFrame) error {
		body, err := frame.MarshalVT()
		if err == nil {
			err = c.do(ctx, &call{method: http.MethodPost, path: "/api/v1/restores/" + checked.Checksum, in: body})
		}
		if err != nil {
			return fmt.Errorf("%w; the restore is not finished, so run it again", err)
		}
		progress(backup.Count(frame.Links))
		return nil
	}

	sending, sendingCtx := errgroup.WithContext(ctx)
	sending.SetLimit(uploads)
	gathered, size := &pb.Holdings{}, 0
	flush := func() {
		frame := &pb.BackupFrame{Links: gathered}
		gathered, size = &pb.Holdings{}, 0
		sending.Go(func() error { return send(sendingCtx, frame) })
	}
	read, control, err := backup.Read(file, checked.Bytes, func(frame *pb.BackupFrame) error {
		if frame.VanityFile != nil {
			return send(sendingCtx, frame)
		}
		links := frame.Links
		gathered.Holdings = append(gathered.Holdings, links.GetHoldings()...)
		gathered.Ledgers = append(gathered.Ledgers, links.GetLedgers()...)
		if size += links.SizeVT(); size >= uploadBytes {
			flush()
		}
		return sendingCtx.Err()
	})
	if err == nil && size > 0 {
		flush()
	}
	switch sendErr := sending.Wait(); {
	case sendErr != nil:
		return sendErr
	case err != nil:
		return err
	case read != checked:
		return backup.ErrDamaged
	}
	return send(ctx, &pb.BackupFrame{Control: control})
}
