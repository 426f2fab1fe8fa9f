import { useQueryClient } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api, changed, data, invalid, type Schema } from "../api/client";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field, type Values } from "../ui/Form";
import { list } from "../ui/format";

export function EnvironmentDialog({
  environment: opened,
  onClose,
}: {
  environment?: Schema["Environment"];
  onClose: () => void;
}) {
  // The form stays with what it was filled from, whatever is loaded behind it.
  const [e] = useState(opened);
  const queries = useQueryClient();
  const [removing, setRemoving] = useState(false);
  const refresh = () => queries.invalidateQueries({ queryKey: ["vanity"] });
  const run = async (v: Values) => {
    const environment = e?.name ?? v.name?.trim().toLowerCase() ?? "";
    if (!e && (await data(api.GET("/api/v1/vanity/environments"))).items.some((other) => other.name === environment)) {
      throw invalid("name", `There is an environment named ${environment} already.`);
    }
    // What is shown of a source leaves out its secrets, so sending it back unchanged would lose them.
    const body = changed<Schema["SetEnvironment"]>(
      {
        domain: e?.domain,
        target: e?.target,
        no_code: e?.no_code,
        source: e?.source?.url ?? null,
        poll: e?.source?.poll,
        delay: e?.source?.delay ?? null,
      },
      {
        domain: v.domain?.trim(),
        target: v.target,
        no_code: list(v.no_code ?? ""),
        source: v.source || null,
        ...(v.source && { poll: v.poll, delay: v.delay || null }),
      },
    );
    await api.PUT("/api/v1/vanity/environments/{environment}", { params: { path: { environment } }, body });
    await refresh();
  };
  if (e && removing) {
    const remove = () =>
      api
        .DELETE("/api/v1/vanity/environments/{environment}", { params: { path: { environment: e.name } } })
        .then(refresh);
    return (
      <FormDialog key="remove" title={`Remove ${e.name}?`} verb="Remove" danger run={remove} onClose={onClose}>
        <p>
          Every vanity URL under {e.domain} will answer “not found”, and its history and clicks will be gone. This
          cannot be undone.
        </p>
      </FormDialog>
    );
  }
  return (
    <FormDialog
      title={e ? `Settings of ${e.name}` : "New environment"}
      verb={e ? "Save" : "Create"}
      run={run}
      onClose={onClose}
    >
      {!e && <Field name="name" label="Name" placeholder="prod" required />}
      <Field
        name="domain"
        label="Domain"
        placeholder="example.com"
        hint="The file's subdomains go under it."
        defaultValue={e?.domain}
        required
      />
      <Field
        name="target"
        label="Target"
        placeholder="https://welcome.example.com"
        hint="Where a destination that is only a query goes."
        defaultValue={e?.target}
        required
      />
      <Field
        name="no_code"
        label="Subdomains that need no code"
        placeholder="goto, sms"
        defaultValue={e?.no_code.join(", ")}
      />
      <details open={!!e?.source}>
        <summary>Take the file from a content server</summary>
        <div className="stack">
          <Field name="source" label="Source URL" defaultValue={e?.source?.url} />
          <div className="grid">
            <Field name="poll" label="Ask every" placeholder="1m" defaultValue={e?.source?.poll} />
            <Field
              name="delay"
              label="Go live after"
              placeholder="Only on refresh"
              defaultValue={e?.source?.delay ?? ""}
            />
          </div>
        </div>
      </details>
      {e && (
        <div>
          <Button icon={Trash2} onClick={() => setRemoving(true)}>
            Remove this environment
          </Button>
        </div>
      )}
    </FormDialog>
  );
}
