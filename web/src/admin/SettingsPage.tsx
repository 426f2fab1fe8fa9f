import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { api, data, type Schema } from "../api/client";
import { useMe } from "../api/queries";
import { Button } from "../ui/Button";
import { Field, Form } from "../ui/Form";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toast";

export default function SettingsPage() {
  const settings = useQuery({ queryKey: ["settings"], queryFn: () => data(api.GET("/api/v1/settings")) });
  return (
    <Page title="Settings" about="A change reaches every node at once. Lists are comma-separated.">
      <Loaded query={settings}>
        {({ items }) => (
          <ul className="card divided">
            {items.map((setting) => (
              <Setting key={setting.name} setting={setting} />
            ))}
          </ul>
        )}
      </Loaded>
    </Page>
  );
}

function Setting({ setting: s }: { setting: Schema["Setting"] }) {
  const [me, queries] = [useMe(), useQueryClient()];
  const [typed, setTyped] = useState<string>();
  const save = useMutation({
    mutationFn: (value: string | null) =>
      data(api.PUT("/api/v1/settings/{name}", { params: { path: { name: s.name } }, body: { value } })),
    onSuccess: (all) => {
      queries.setQueryData(["settings"], all);
      setTyped(undefined);
      toast(`${s.name} is saved.`);
    },
  });
  const changed = typed !== undefined && typed !== s.value;
  return (
    <li className="setting">
      <div>
        <code className="strong">{s.name}</code>
        <p className="small muted">{s.help}</p>
      </div>
      <Form action={save} onValues={() => changed && save.mutate(typed)}>
        <div className="row top">
          <Field
            name={s.name}
            label={s.name}
            quiet
            placeholder="Not set"
            readOnly={!me.writes}
            value={typed ?? s.value}
            onChange={(event) => setTyped(event.target.value)}
          />
          {changed && (
            <Button type="submit" kind="primary" busy={save.isPending}>
              Save
            </Button>
          )}
          {!changed && me.writes && s.value !== s.default && (
            <Button title={`Back to ${s.default || "not set"}`} onClick={() => save.mutate(null)}>
              Reset
            </Button>
          )}
        </div>
      </Form>
    </li>
  );
}
