package api

import (
	"context"
	"net/http"
	"strconv"

	"hopring/internal/settings"
	"hopring/internal/wire"
	"hopring/ring"
)

func (r rest) clusterRoutes() {
	register(r, admins, "GET /api/v1/cluster", describe("get-cluster", "Nodes, shards, and what the cluster can survive"), r.getCluster)
	register(r, admins, "DELETE /api/v1/cluster/nodes/{name}",
		withStatus(describe("remove-node", "Start removing a node; it is done when the node is no longer listed"), http.StatusAccepted), r.removeNode)
	register(r, admins, "POST /api/v1/cluster/groups/{group}/verify", describe("verify-group", "Compare the replicas of a shard, or of the control group"), r.verify)
	register(r, admins, "GET /api/v1/settings", describe("list-settings", "List the settings"), r.listSettings)
	register(r, admins, "PUT /api/v1/settings/{name}", describe("set-setting", "Change a setting on every node"), r.setSetting)
}

func (s *Server) getCluster(ctx context.Context, _ *nothing) (*body[*wire.Status], error) {
	return &body[*wire.Status]{s.node.Status(ctx)}, nil
}

func (s *Server) removeNode(ctx context.Context, in *struct {
	Name   string `path:"name"`
	Force  bool   `query:"force" doc:"Go ahead even if that leaves fewer than three copies."`
	DryRun bool   `query:"dry_run" doc:"Only say what would move."`
}) (*body[*wire.Removal], error) {
	removal, err := s.node.Remove(ctx, in.Name, in.Force, in.DryRun)
	return &body[*wire.Removal]{removal}, err
}

func (s *Server) verify(ctx context.Context, in *struct {
	Group string `path:"group" pattern:"^(control|1?[0-9]{1,2}|2[0-4][0-9]|25[0-5])$" doc:"A shard's number, or control."`
}) (*body[*wire.Verification], error) {
	group := ring.Control
	if shard, err := strconv.Atoi(in.Group); err == nil {
		group = ring.Group(shard)
	}
	verification, err := s.node.Verify(ctx, group)
	return &body[*wire.Verification]{verification}, err
}

func (s *Server) listSettings(context.Context, *nothing) (*body[wire.List[wire.Setting]], error) {
	view, err := s.node.View()
	if err != nil {
		return nil, err
	}
	var list wire.List[wire.Setting]
	for _, setting := range settings.All {
		value, changed := view.Cluster.Settings[setting.Name]
		if !changed {
			value = setting.Default
		}
		list.Items = append(list.Items, wire.Setting{Name: setting.Name, Value: value, Default: setting.Default, Help: setting.Help})
	}
	return &body[wire.List[wire.Setting]]{list}, nil
}

func (s *Server) setSetting(ctx context.Context, in *struct {
	Name string `path:"name"`
	Body wire.SetSetting
}) (*body[wire.List[wire.Setting]], error) {
	if err := s.node.SetSetting(ctx, in.Name, in.Body.Value); err != nil {
		return nil, err
	}
	return s.listSettings(ctx, nil)
}
