import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, data, type Schema } from "../api/client";
import { useMe } from "../api/queries";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { time } from "../ui/format";
import { Badge, Page, Table } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Diff, RollbackDialog } from "./ReleaseDialog";

type Event = Schema["VanityEvent"];

export function HistoryPage({ name }: { name: string }) {
  const me = useMe();
  const [shown, setShown] = useState<Event>();
  const [returning, setReturning] = useState<number>();
  const history = useQuery({
    queryKey: ["vanity", name, "history"],
    queryFn: () =>
      data(api.GET("/api/v1/vanity/environments/{environment}/history", { params: { path: { environment: name } } })),
  });
  const live = history.data?.items.find((e) => e.released);
  return (
    <Page title={`History of ${name}`} back={["/vanity", "Vanity URLs"]}>
      <Loaded query={history}>
        {({ items }) => (
          <div className="card">
            <Table
              columns={["When", "Who", "What", "Note", ""]}
              rows={items}
              id={(_, i) => String(i)}
              cells={(e) => [
                time(e.at),
                e.user || "The source",
                <span className="initial">
                  {e.action} {e.version > 0 && `${e.action === "rolled back" ? "to " : ""}version ${e.version}`}{" "}
                  {e.due && `for ${time(e.due)}`} {e === live && <Badge tone="good">Live</Badge>}
                </span>,
                e.note,
                e.released && e.kept && (
                  <span className="row actions">
                    {e.replaced > 0 && <Button onClick={() => setShown(e)}>Changes</Button>}
                    {me.writes && e.version !== live?.version && (
                      <Button onClick={() => setReturning(e.version)}>Put back</Button>
                    )}
                  </span>
                ),
              ]}
            />
          </div>
        )}
      </Loaded>
      {shown && <Changes event={shown} onClose={() => setShown(undefined)} />}
      {returning && <RollbackDialog environment={name} to={returning} onClose={() => setReturning(undefined)} />}
    </Page>
  );
}

function Changes({ event, onClose }: { event: Event; onClose: () => void }) {
  const query = { from: String(event.replaced), to: String(event.version) };
  const diff = useQuery({
    queryKey: ["diff", query],
    queryFn: () => data(api.GET("/api/v1/vanity/diff", { params: { query } })),
  });
  return (
    <Dialog title={`From version ${query.from} to ${query.to}`} wide onClose={onClose}>
      <Loaded query={diff}>{(diff) => <Diff diff={diff} />}</Loaded>
    </Dialog>
  );
}
