import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, data, type Schema } from "../api/client";
import { useMe } from "../api/queries";
import { Button, CopyButton, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field, Tick, type Values } from "../ui/Form";
import { date } from "../ui/format";
import { useParameter } from "../ui/hooks";
import { Badge, Page, Table } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";

export default function KeysPage() {
  const me = useMe();
  const user = useParameter("user")[0] || me.alias;
  const [adding, setAdding] = useState(false);
  const [made, setMade] = useState<Schema["Key"]>();
  const [revoking, setRevoking] = useState<Schema["Key"]>();
  const keys = useQuery({
    queryKey: ["keys", user],
    queryFn: () => data(api.GET("/api/v1/keys", { params: { query: { user } } })),
  });
  const create = async (v: Values) => {
    setMade(await data(api.POST("/api/v1/keys", { body: { name: v.name ?? "", read_only: !!v.read_only, user } })));
    void keys.refetch();
  };
  const revoke = async (id: string) => {
    await api.DELETE("/api/v1/keys/{id}", { params: { path: { id } } });
    if (id === made?.id) setMade(undefined);
    void keys.refetch();
  };
  return (
    <Page
      title={user === me.alias ? "API keys" : `API keys of ${user}`}
      about="A key lets a program do all that its user can."
      back={user === me.alias ? undefined : ["/users", "Users"]}
      actions={
        me.writes && (
          <Button kind="primary" icon={Plus} onClick={() => setAdding(true)}>
            New key
          </Button>
        )
      }
    >
      {made?.key && made.user === user && (
        <div role="status" className="notice good stack close">
          <p className="strong">Copy this key now. It cannot be shown again.</p>
          <div className="row">
            <code className="grow wrap">{made.key}</code>
            <CopyButton text={made.key} />
          </div>
        </div>
      )}
      <Loaded query={keys}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={KeyRound} title="No keys yet">
              Make one for each program, so that each can be revoked alone.
            </Empty>
          ) : (
            <div className="card">
              <Table
                columns={["Name", "Can", "ID", "Created", ""]}
                rows={items}
                id={(k) => k.id}
                cells={(k) => [
                  <strong>{k.name}</strong>,
                  <Badge>{k.read_only ? "only read" : "read and write"}</Badge>,
                  <code>{k.id}</code>,
                  date(k.created_at),
                  <span className="row actions">
                    {me.writes && (
                      <IconButton icon={Trash2} label={`Revoke ${k.name}`} onClick={() => setRevoking(k)} />
                    )}
                  </span>,
                ]}
              />
            </div>
          )
        }
      </Loaded>
      {adding && (
        <FormDialog title="New API key" verb="Create" run={create} onClose={() => setAdding(false)}>
          <Field name="name" label="What it is for" placeholder="Newsletter tool" required />
          <Tick name="read_only" label="Read-only" />
        </FormDialog>
      )}
      {revoking && (
        <FormDialog
          title={`Revoke ${revoking.name}?`}
          verb="Revoke"
          danger
          run={() => revoke(revoking.id)}
          onClose={() => setRevoking(undefined)}
        >
          <p>Whatever uses this key stops working at once, and so do the sessions that began with it.</p>
        </FormDialog>
      )}
    </Page>
  );
}
