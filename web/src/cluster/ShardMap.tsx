import { ArrowDown, ArrowUp, Circle, Crown, Eye } from "lucide-react";
import type { CSSProperties } from "react";
import type { Schema } from "../api/client";
import { count } from "../ui/format";
import { Card } from "../ui/Page";

const icons = { leads: Crown, votes: Circle, follows: Eye, arriving: ArrowDown, leaving: ArrowUp };
type Part = keyof typeof icons;
type Group = Schema["Group"] & Partial<Schema["Shard"]>;

function partOf(group: Group, node: string): Part | undefined {
  if (group.incoming?.includes(node)) return "arriving";
  if (group.outgoing?.includes(node)) return "leaving";
  if (group.leader === node) return "leads";
  if (group.voters.includes(node)) return "votes";
  return group.readers.includes(node) ? "follows" : undefined;
}

function Cell({ part, down }: { part?: Part; down?: boolean }) {
  const Icon = part && icons[part];
  return <span className={`cell ${part ?? ""} ${part && down ? "down" : ""}`}>{Icon && <Icon aria-hidden />}</span>;
}

/** Which node holds and leads which shard. */
export function ShardMap({ status }: { status: Schema["Status"] }) {
  const groups: Group[] = [status.control, ...status.shards];
  const moving = status.shards.filter((s) => s.incoming.length + s.outgoing.length > 0);
  return (
    <Card
      title="Shards"
      aside={
        <div className="row flow small muted legend" aria-hidden>
          {(Object.keys(icons) as Part[]).map((part) => (
            <span key={part} className="row tight">
              <Cell part={part} />
              {part}
            </span>
          ))}
        </div>
      }
    >
      <div className="across" tabIndex={0} role="region" aria-label="Shards by node">
        <table className="map" style={{ "--groups": groups.length } as CSSProperties}>
          <thead>
            <tr>
              <th scope="col">Node</th>
              {groups.map((g) => (
                <th
                  key={g.id ?? -1}
                  scope="col"
                  title={g.links === undefined ? "Members, users and settings" : count(g.links, "link")}
                >
                  {g.id ?? "Control"}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {status.nodes.map((n) => (
              <tr key={n.name}>
                <th scope="row">
                  {n.name} <span className="muted">{n.zone}</span>
                </th>
                {groups.map((g) => (
                  <td key={g.id ?? -1} title={partOf(g, n.name)}>
                    <Cell part={partOf(g, n.name)} down={n.state === "dead"} />
                    <span className="unseen">{partOf(g, n.name) ?? "none"}</span>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {moving.length === 0 && <p className="small muted">No shard is being moved.</p>}
      <ul className="plain small collapsing">
        {moving.map((s) => (
          <li key={s.id}>
            Shard {s.id} is moving{s.outgoing.length > 0 && ` from ${s.outgoing.join(", ")}`}
            {s.incoming.length > 0 && ` to ${s.incoming.join(", ")}`}.
          </li>
        ))}
      </ul>
    </Card>
  );
}
