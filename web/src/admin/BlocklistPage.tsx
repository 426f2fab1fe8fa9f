import { Plus, ShieldBan, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, data } from "../api/client";
import { useMe, usePages } from "../api/queries";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Area, type Values } from "../ui/Form";
import { count } from "../ui/format";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { toast } from "../ui/toast";
import { More } from "./More";

export default function BlocklistPage() {
  const me = useMe();
  const [change, setChange] = useState<{ verb: "add" | "remove"; host?: string }>();
  const { query, items } = usePages(["blocklist"], (cursor) =>
    data(api.GET("/api/v1/blocklist", { params: { query: { cursor, limit: 200 } } })),
  );
  const run = async (values: Values) => {
    const hosts = (text = "") =>
      text
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((entry) => entry.replace(/^\w+:\/\/([^/:?#]+).*/, "$1"));
    const { total } = await data(
      api.PATCH("/api/v1/blocklist", { body: { add: hosts(values.add), remove: hosts(values.remove) } }),
    );
    toast(`The list has ${count(total, "host")}.`);
    await query.refetch();
  };
  return (
    <Page
      title="Blocklist"
      about="No link can lead to these hosts or their subdomains."
      actions={
        me.writes && (
          <>
            {items.length > 0 && <Button onClick={() => setChange({ verb: "remove" })}>Unblock hosts</Button>}
            <Button kind="primary" icon={Plus} onClick={() => setChange({ verb: "add" })}>
              Block hosts
            </Button>
          </>
        )
      }
    >
      <Loaded query={query}>
        {() =>
          items.length === 0 ? (
            <Empty icon={ShieldBan} title="No host is blocked">
              Links to a host that you block stop working on every node at once.
            </Empty>
          ) : (
            <ul className="card divided">
              {items.map((host) => (
                <li key={host} className="row spread">
                  <span className="wrap">{host}</span>
                  {me.writes && (
                    <IconButton
                      icon={Trash2}
                      label={`Unblock ${host}`}
                      onClick={() => setChange({ verb: "remove", host })}
                    />
                  )}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={query} />
      {change && (
        <FormDialog
          title={change.verb === "add" ? "Block hosts" : "Unblock hosts"}
          verb={change.verb === "add" ? "Block" : "Unblock"}
          run={run}
          onClose={() => setChange(undefined)}
        >
          <Area
            name={change.verb}
            label="Hosts"
            hint="One on each line, up to 10,000."
            rows={5}
            defaultValue={change.host}
            required
          />
        </FormDialog>
      )}
    </Page>
  );
}
