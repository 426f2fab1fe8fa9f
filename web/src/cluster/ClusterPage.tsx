import { useQuery } from "@tanstack/react-query";
import { ShieldAlert, ShieldCheck, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, data, type Schema } from "../api/client";
import { useMe } from "../api/queries";
import { Bars } from "../stats/Bars";
import { IconButton } from "../ui/Button";
import { count, number, readable } from "../ui/format";
import { Badge, Card, Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { RemoveDialog } from "./RemoveDialog";
import { ShardMap } from "./ShardMap";

export default function ClusterPage() {
  const [removing, setRemoving] = useState<string>();
  const status = useQuery({
    queryKey: ["cluster"],
    queryFn: () => data(api.GET("/api/v1/cluster")),
    refetchInterval: 1500,
  });
  const hot = useQuery({
    queryKey: ["hot"],
    queryFn: () => data(api.GET("/api/v1/cluster/hot")),
    refetchInterval: 3000,
  });
  const s = status.data;
  return (
    <Page
      title="Cluster"
      about={s && `${count(s.nodes.length, "node")} · ${count(s.shards.length, "shard")} · ${count(s.links, "link")}`}
    >
      <Loaded query={status}>
        {(s) => (
          <>
            <Outlook status={s} />
            <div className="columns narrow">
              {[...new Set(s.nodes.map((n) => n.zone))].map((zone) => (
                <Card key={zone} title={`Zone ${zone}`}>
                  {s.nodes
                    .filter((n) => n.zone === zone)
                    .map((n) => (
                      <Node key={n.name} node={n} onRemove={() => setRemoving(n.name)} />
                    ))}
                </Card>
              ))}
            </div>
            <ShardMap status={s} />
            <Loaded query={hot}>
              {({ links, shards }) => (
                <div className="pair">
                  <Card title="Hot links" aside={<span className="small muted">Last minute</span>}>
                    <Bars
                      none="No visits in the last minute."
                      total={shards.reduce((sum, s) => sum + s.visits, 0)}
                      items={links.map((l) => ({ id: l.url, label: readable(l.url), value: l.clicks + l.bots }))}
                    />
                  </Card>
                  <Card title="Hot shards" aside={<span className="small muted">Last minute</span>}>
                    <Bars
                      none="No visits in the last minute."
                      items={shards
                        .filter((s) => s.visits)
                        .map((s) => ({ id: String(s.id), label: `Shard ${s.id}`, value: s.visits }))}
                    />
                  </Card>
                </div>
              )}
            </Loaded>
          </>
        )}
      </Loaded>
      {removing && <RemoveDialog name={removing} onClose={() => setRemoving(undefined)} />}
    </Page>
  );
}

function Outlook({ status: s }: { status: Schema["Status"] }) {
  const tone = !s.writable ? "bad" : s.tolerates.nodes > 0 && s.summary.length === 1 ? "good" : "warn";
  return (
    <div role="status" className={`notice row top ${tone}`}>
      {tone === "good" ? <ShieldCheck aria-hidden /> : <ShieldAlert aria-hidden />}
      <div className="stack close wrap">
        {s.summary.toReversed().map((line, i) => (
          <p key={line} className={i ? undefined : "strong"}>
            {line.split("`").map((part, j) => (j % 2 ? <code key={j}>{part}</code> : part))}
          </p>
        ))}
      </div>
    </div>
  );
}

function Node({ node: n, onRemove }: { node: Schema["Node"]; onRemove: () => void }) {
  const me = useMe();
  return (
    <div role="group" aria-label={n.name} className="stack close">
      <div className="row tight">
        <span className="strong clip">{n.name}</span>
        <Badge tone={({ alive: "good", dead: "bad", leaving: "warn" } as const)[n.state]}>{n.state}</Badge>
        {n.read_only && <Badge>read-only</Badge>}
        <span className="grow" />
        {me.writes && n.state !== "leaving" && (
          <IconButton icon={Trash2} label={`Remove ${n.name}`} onClick={onRemove} />
        )}
      </div>
      <dl className="facts">
        <dt>Shards</dt>
        <dd>
          holds {n.shards}, leads {n.leaders}
          {n.incoming > 0 && `, takes ${n.incoming} more`}
        </dd>
        <dt>Address</dt>
        <dd>{n.address}</dd>
        <dt>Lag</dt>
        <dd>{n.lag === null ? "unknown" : n.lag ? `${number(n.lag)} entries` : "none"}</dd>
        <dt>Free disk</dt>
        <dd>{n.lag === null ? "unknown" : `${(n.disk_free / 1e9).toFixed(1)} GB`}</dd>
      </dl>
    </div>
  );
}
