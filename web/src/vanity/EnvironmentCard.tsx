import { ArrowUpRight, Pencil, RefreshCw, Settings, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, data, invalid, type Schema } from "../api/client";
import { useMe } from "../api/queries";
import { Button, IconButton } from "../ui/Button";
import { Select, TimeField } from "../ui/Form";
import { bare, count, time } from "../ui/format";
import { Card } from "../ui/Page";
import { EnvironmentDialog } from "./EnvironmentDialog";
import { ReleaseDialog, RollbackDialog } from "./ReleaseDialog";

type Environment = Schema["Environment"];

export function EnvironmentCard({ environment: e, all }: { environment: Environment; all: Environment[] }) {
  const me = useMe();
  const [dialog, setDialog] = useState<"promote" | "rollback" | "cancel" | "refresh" | "settings">();
  const close = () => setDialog(undefined);
  return (
    <Card
      title={e.name}
      aside={
        me.admin &&
        me.writes && (
          <IconButton icon={Settings} label={`Settings of ${e.name}`} onClick={() => setDialog("settings")} />
        )
      }
    >
      <div>
        <p className="figure">{e.version ? `Version ${e.version}` : "Nothing live"}</p>
        <p className="small muted">
          {e.released_at
            ? `${count(e.paths, "path")} · ${e.released_by || "the source"}, ${time(e.released_at)}`
            : "Edit the file to make the first version."}
        </p>
      </div>
      <dl className="facts">
        <dt>Hosts</dt>
        <dd>*.{e.domain}</dd>
        <dt>Target</dt>
        <dd>{bare(e.target)}</dd>
        <dt>No code</dt>
        <dd>{e.no_code.join(", ") || "–"}</dd>
        {e.source && (
          <>
            <dt>Source</dt>
            <dd>
              {bare(e.source.url)}, every {e.source.poll}
            </dd>
          </>
        )}
      </dl>
      {e.source?.failure && (
        <p className="notice bad wrap">The source is failing: {e.source.failure}. The last good version goes on.</p>
      )}
      {e.pending.map((p) => (
        <p key={p.from} className="notice warn">
          Version {p.version} from {p.from || "the source"} goes live {p.due ? `on ${time(p.due)}` : "when you refresh"}
          .{" "}
          {me.writes && (
            <button type="button" className="text" onClick={() => setDialog("cancel")}>
              Cancel it
            </button>
          )}
        </p>
      ))}
      <div className="row flow bottom">
        <Link to={`/vanity/${e.name}/edit`} className="button">
          <Pencil aria-hidden />
          {me.writes ? "Edit" : "View"}
        </Link>
        {me.writes && all.length > 1 && (
          <Button icon={ArrowUpRight} disabled={!e.version} onClick={() => setDialog("promote")}>
            Promote
          </Button>
        )}
        {me.writes && (
          <Button icon={Undo2} disabled={!e.previous} onClick={() => setDialog("rollback")}>
            Roll back
          </Button>
        )}
        {me.writes && e.source && (
          <Button icon={RefreshCw} onClick={() => setDialog("refresh")}>
            Refresh
          </Button>
        )}
      </div>
      <div className="row small">
        <Link to={`/vanity/${e.name}/history`} className="text">
          History
        </Link>
        <Link to={`/vanity/${e.name}/clicks`} className="text">
          Clicks
        </Link>
      </div>
      {dialog === "settings" && <EnvironmentDialog environment={e} onClose={close} />}
      {dialog === "promote" && <PromoteDialog from={e} all={all} onClose={close} />}
      {dialog === "rollback" && <RollbackDialog environment={e.name} onClose={close} />}
      {dialog === "cancel" && (
        <ReleaseDialog
          title={`Cancel what is waiting for ${e.name}`}
          verb="Cancel the release"
          environment={e.name}
          onClose={close}
          call={(params) => data(api.POST("/api/v1/vanity/environments/{environment}/cancel", { params }))}
        />
      )}
      {dialog === "refresh" && (
        <ReleaseDialog
          title={`Release the source's file in ${e.name}`}
          verb="Release"
          environment={e.name}
          onClose={close}
          call={(params) => data(api.POST("/api/v1/vanity/environments/{environment}/refresh", { params }))}
        />
      )}
    </Card>
  );
}

function PromoteDialog({ from, all, onClose }: { from: Environment; all: Environment[]; onClose: () => void }) {
  const at = all.indexOf(from);
  const others = [...all.slice(at + 1), ...all.slice(0, at)].map((e) => e.name);
  // What goes live is the version whose difference is shown.
  const [version] = useState(from.version);
  const [to, setTo] = useState(others[0] ?? "");
  const [when, setWhen] = useState<string>();
  const after = () => (when ? `${Math.max(Math.round((Date.parse(when) - Date.now()) / 1000), 1)}s` : undefined);
  return (
    <ReleaseDialog
      title={`Promote version ${version} from ${from.name}`}
      verb={when === undefined ? `Promote to ${to}` : "Schedule"}
      environment={to}
      onClose={onClose}
      call={(params) => {
        if (!params.query.dry_run && when && Date.parse(when) < Date.now())
          throw invalid("after", "That time has passed. Pick a later one, or release now.");
        return data(
          api.POST("/api/v1/vanity/environments/{environment}/promote", {
            params,
            body: { from: from.name, version, after: after() },
          }),
        );
      }}
    >
      <div className="grid">
        <Select
          name="to"
          label="To"
          options={others.map((name) => [name, name])}
          value={to}
          onChange={(event) => setTo(event.target.value)}
        />
        <Select
          name="when"
          label="When"
          options={[
            ["now", "Now"],
            ["later", "Later"],
          ]}
          onChange={(event) => setWhen(event.target.value === "now" ? undefined : "")}
        />
        {when !== undefined && (
          <TimeField name="after" label="At" required value={when} onChange={(event) => setWhen(event.target.value)} />
        )}
      </div>
    </ReleaseDialog>
  );
}
