import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, changed, type Schema } from "../api/client";
import { useDomains, useMe } from "../api/queries";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field, type Values } from "../ui/Form";
import { bare } from "../ui/format";
import { Page, Table } from "../ui/Page";
import { Loaded } from "../ui/states";

export default function DomainsPage() {
  const [me, domains] = [useMe(), useDomains()];
  const [editing, setEditing] = useState<{ domain?: Schema["Domain"] }>();
  const [removing, setRemoving] = useState<string>();
  const d = editing?.domain;
  const save = async (v: Values) => {
    const body = {
      root_url: v.root_url || null,
      not_found_url: v.not_found_url || null,
      expired_url: v.expired_url || null,
    };
    if (d)
      await api.PATCH("/api/v1/domains/{name}", {
        params: { path: { name: d.name } },
        body: changed<Schema["DomainFields"]>(d, body),
      });
    else await api.POST("/api/v1/domains", { body: { ...body, name: v.name?.trim() ?? "" } });
    await domains.refetch();
  };
  const remove = (name: string) =>
    api.DELETE("/api/v1/domains/{name}", { params: { path: { name } } }).then(() => domains.refetch());
  const goes = (url: string | null | undefined, otherwise: string) =>
    url ? bare(url) : <span className="muted">{otherwise}</span>;
  return (
    <Page
      title="Domains"
      about="Each has codes of its own. Any other host serves the default domain's."
      actions={
        me.writes && (
          <Button kind="primary" icon={Plus} onClick={() => setEditing({})}>
            Add a domain
          </Button>
        )
      }
    >
      <Loaded query={domains}>
        {(items) => (
          <div className="card">
            <Table
              columns={["Domain", "Home page", "Unknown code", "Expired link", ""]}
              rows={items}
              id={(d) => d.name}
              cells={(d) => [
                <div>
                  <strong>{d.name}</strong>
                  <div className="small muted">{d.hosts?.join(", ")}</div>
                </div>,
                goes(d.root_url, d.name === "default" ? "This console" : "Not found"),
                goes(d.not_found_url, "A plain page"),
                goes(d.expired_url, "A plain page"),
                me.writes && (
                  <span className="row none actions">
                    {d.name !== "default" && (
                      <IconButton icon={Trash2} label={`Remove ${d.name}`} onClick={() => setRemoving(d.name)} />
                    )}
                    <IconButton icon={Pencil} label={`Edit ${d.name}`} onClick={() => setEditing({ domain: d })} />
                  </span>
                ),
              ]}
            />
          </div>
        )}
      </Loaded>
      {editing && (
        <FormDialog
          title={d ? `Edit ${d.name}` : "Add a domain"}
          verb={d ? "Save" : "Add"}
          run={save}
          onClose={() => setEditing(undefined)}
        >
          {!d && (
            <Field
              name="name"
              label="Host"
              placeholder="go.example.com"
              hint="Point its DNS at this cluster."
              required
            />
          )}
          <Field name="root_url" label="Where its home page leads" defaultValue={d?.root_url ?? ""} />
          <Field name="not_found_url" label="Where an unknown code leads" defaultValue={d?.not_found_url ?? ""} />
          <Field name="expired_url" label="Where an expired link leads" defaultValue={d?.expired_url ?? ""} />
        </FormDialog>
      )}
      {removing && (
        <FormDialog
          title={`Remove ${removing}?`}
          verb="Remove"
          danger
          run={() => remove(removing)}
          onClose={() => setRemoving(undefined)}
        >
          <p>It must have no links. Afterwards it serves the default domain's.</p>
        </FormDialog>
      )}
    </Page>
  );
}
