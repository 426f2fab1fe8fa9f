// Package listing merges the shards' links into pages.
//
// Invariant: a page has every matching link between its cursor and the next,
// so following the cursors neither skips nor repeats one.
package listing

import (
	"bytes"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"hopring/internal/pb"
)

const (
	// budget is how long a page goes on looking. After it, the page is short and has a cursor.
	budget    = 500 * time.Millisecond
	pageBytes = 8 << 20
)

// Scanner reads one shard, linearizably.
type Scanner func(context.Context, *pb.ScanRequest) (*pb.ScanReply, error)

// Page returns up to the limit of links that a request asks for, over all shards, and the next cursor, which is nil at the end.
func Page(ctx context.Context, scan Scanner, shards uint32, request *pb.ScanRequest) (page []*pb.Found, next []byte, err error) {
	size, cursor, limit := 0, request.After, int(request.Limit)
	for end := time.Now().Add(budget); ; {
		// One more than fits, to know whether this page is the last.
		wanted := limit + 1 - len(page)
		found, horizon, err := round(ctx, scan, shards, &pb.ScanRequest{
			Filter: request.Filter, AnyOrder: request.AnyOrder, After: cursor, Limit: uint32(min(wanted, 5*wanted/4/int(shards)+10)),
		})
		if err != nil {
			return nil, nil, err
		}
		for _, f := range found {
			if len(page) == limit || size > pageBytes {
				return page, page[len(page)-1].Position, nil
			}
			page, size = append(page, f), size+f.SizeVT()
		}
		if cursor = horizon; cursor == nil || time.Now().After(end) {
			return page, cursor, nil
		}
	}
}

// round asks every shard, and returns their links in order up to the horizon: the first point past which one has not looked.
func round(ctx context.Context, scan Scanner, shards uint32, request *pb.ScanRequest) (found []*pb.Found, horizon []byte, err error) {
	replies := make([]*pb.ScanReply, shards)
	scans, ctx := errgroup.WithContext(ctx)
	for shard := range shards {
		scans.Go(func() (err error) {
			own := request.CloneVT()
			own.Shard = shard
			replies[shard], err = scan(ctx, own)
			return err
		})
	}
	if err := scans.Wait(); err != nil {
		return nil, nil, err
	}
	for _, reply := range replies {
		found = append(found, reply.Links...)
		if len(reply.Reached) > 0 && (horizon == nil || bytes.Compare(reply.Reached, horizon) < 0) {
			horizon = reply.Reached
		}
	}
	found = slices.DeleteFunc(found, func(f *pb.Found) bool { return horizon != nil && bytes.Compare(f.Position, horizon) > 0 })
	slices.SortFunc(found, func(a, b *pb.Found) int { return bytes.Compare(a.Position, b.Position) })
	return found, horizon, nil
}
