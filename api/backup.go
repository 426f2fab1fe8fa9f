package api

import (
	"context"
	"io"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
)

func (r rest) backupRoutes() {
	register(r, keepers, "GET /api/v1/backup", answering(describe("get-backup", "Stream a backup of the whole cluster"), "application/octet-stream"), r.getBackup)
	register(r, admins, "POST /api/v1/restores", describe("begin-restore", "Begin or resume a restore, as `hopring restore` does"), r.beginRestore)
	register(r, admins, "POST /api/v1/restores/{checksum}",
		bulk(describe("restore-frame", "Restore one frame of a backup; the last, with the control state, ends the restore")), r.restoreFrame)
}

func (s *Server) getBackup(ctx context.Context, in *wire.BackupOptions) (*huma.StreamResponse, error) {
	b, err := s.node.BeginBackup(ctx, *in)
	if err != nil {
		return nil, err
	}
	e := exchangeOf(ctx)
	return &huma.StreamResponse{Body: func(huma.Context) {
		e.SetHeader("Content-Type", "application/octet-stream")
		for header, groups := range map[string][]string{wire.HeaderUnconfirmed: b.Unconfirmed, wire.HeaderLeftOut: b.LeftOut} {
			if len(groups) > 0 {
				e.SetHeader(header, strings.Join(groups, ", "))
			}
		}
		s.stream(e, func(ctx context.Context, w io.Writer) error { return b.Stream(ctx, w) })
	}}, nil
}

func (s *Server) beginRestore(ctx context.Context, in *body[wire.Restore]) (*body[wire.Restore], error) {
	done, err := s.node.BeginRestore(ctx, in.Body.Checksum)
	return &body[wire.Restore]{wire.Restore{Checksum: in.Body.Checksum, Done: done}}, err
}

func (s *Server) restoreFrame(ctx context.Context, in *struct {
	Checksum string `path:"checksum" pattern:"^[0-9a-f]{64}$"`
	RawBody  []byte `contentType:"application/x-protobuf"`
}) (*nothing, error) {
	frame := &pb.BackupFrame{}
	if err := frame.UnmarshalVT(in.RawBody); err != nil || one(frame.Links != nil)+one(frame.Control != nil)+one(frame.VanityFile != nil) != 1 {
		return nil, link.Invalid("body", "not a frame of a backup; use `hopring restore`")
	}
	if frame.Control != nil {
		return nil, s.node.FinishRestore(ctx, in.Checksum, frame.Control)
	}
	if frame.VanityFile != nil {
		return nil, s.node.RestoreVanityFile(ctx, in.Checksum, frame.VanityFile)
	}
	return nil, s.node.RestoreLinks(ctx, in.Checksum, frame.Links)
}
