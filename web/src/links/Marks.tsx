import { date, number } from "../ui/format";
import { Badge } from "../ui/Page";
import type { Link } from "./draft";

/** What keeps a link from being a plain redirect. */
export function Marks({ link }: { link: Link }) {
  const now = new Date();
  return (
    <>
      {link.disabled && <Badge tone="bad">Disabled</Badge>}
      {link.expiration_date && new Date(link.expiration_date) < now && <Badge tone="bad">Expired</Badge>}
      {link.starts_at && new Date(link.starts_at) > now && <Badge tone="warn">Starts {date(link.starts_at)}</Badge>}
      {link.max_visits !== null && (
        <Badge tone={link.visits < link.max_visits ? "warn" : "bad"}>
          {number(link.visits)} of {number(link.max_visits)} visits
        </Badge>
      )}
      {link.has_password && <Badge tone="warn">Password</Badge>}
      {link.rules.length > 0 && <Badge tone="good">Rules</Badge>}
      {link.variants.length > 0 && <Badge tone="good">A/B</Badge>}
    </>
  );
}
