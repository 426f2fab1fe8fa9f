import { useMutation, useQueryClient } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { api, data } from "../api/client";
import { Button, CopyButton } from "../ui/Button";
import { Field, Form } from "../ui/Form";
import { readable } from "../ui/format";
import { changes, type Draft, draftOf, withScheme } from "./draft";
import { Options } from "./Options";

/** A draft with the key that makes sending it twice harmless. Any change gives it a new one. */
const keyed = (draft: Draft) => ({ draft, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });

export function Shorten() {
  const [state, setState] = useState(() => keyed(draftOf()));
  const { draft } = state;
  const [queries, copy] = [useQueryClient(), useRef<HTMLButtonElement>(null)];
  const create = useMutation({
    mutationFn: ({ draft, key }: typeof state) =>
      data(
        api.POST("/api/v1/urls", {
          params: { header: { "Idempotency-Key": key } },
          body: {
            ...changes(draftOf(), draft),
            long_url: withScheme(draft.url),
            custom_alias: draft.alias.trim() || undefined,
            domain: draft.domain || undefined,
          },
        }),
      ),
    onSuccess: (_link, sent) => {
      // What has been typed since is the next link.
      setState((now) => (now === sent ? keyed({ ...draftOf(), domain: sent.draft.domain }) : now));
      void queries.resetQueries({ queryKey: ["links"] });
    },
  });
  // So that Enter shortens, and Enter again copies.
  const untouched = draft.url === "";
  const offerCopy = useEffectEvent(() => untouched && copy.current?.focus());
  useEffect(() => void offerCopy(), [create.data]);
  const change = (part: Partial<Draft>) => setState(keyed({ ...draft, ...part }));
  return (
    <section className="card padded stack" aria-label="New link">
      <Form action={create} onValues={() => create.mutate(state)}>
        <div className="row top large">
          <Field
            name="long_url"
            label="Destination"
            quiet
            placeholder="Paste a long URL"
            inputMode="url"
            autoComplete="off"
            autoFocus
            required
            value={draft.url}
            onChange={(event) => change({ url: event.target.value })}
          />
          <Button type="submit" kind="primary" busy={create.isPending}>
            Shorten
          </Button>
        </div>
        <div role="status" className="collapsing">
          {create.data && (
            <div className="notice good row">
              <CircleCheck aria-hidden />
              <a className="strong grow wrap" href={create.data.short_url} target="_blank" rel="noreferrer">
                {readable(create.data.short_url)}
              </a>
              <CopyButton ref={copy} text={create.data.short_url} />
            </div>
          )}
        </div>
        <details>
          <summary>Options</summary>
          <Options draft={draft} change={change} isNew />
        </details>
      </Form>
    </section>
  );
}
