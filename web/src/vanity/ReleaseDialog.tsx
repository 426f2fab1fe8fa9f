import { useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { api, ApiError, data, type Schema } from "../api/client";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Form";
import { count, number, sentence, time } from "../ui/format";
import { Loading } from "../ui/states";
import { toast } from "../ui/toast";

interface Params {
  path: { environment: string };
  query: { dry_run?: boolean; note?: string };
  header?: { "If-Match": string };
}

interface Props {
  title: string;
  verb: string;
  environment: string;
  call: (params: Params) => Promise<Schema["Release"]>;
  onClose: () => void;
  onDone?: () => void;
  children?: ReactNode;
}

/** Shows what a release would change, and then makes it, unless another has been made in between. */
export function ReleaseDialog({ environment, call, onDone, children, ...dialog }: Props) {
  const [queries, path] = [useQueryClient(), { environment }];
  const preview = useQuery({
    queryKey: ["preview", useId(), environment],
    queryFn: () => call({ path, query: { dry_run: true } }),
    gcTime: 0,
    staleTime: Infinity,
  });
  const run = async ({ note }: { note?: string }) => {
    try {
      const r = await call({
        path,
        query: { note: note || undefined },
        header: { "If-Match": `v${preview.data?.replaced ?? 0}` },
      });
      const outcome = r.due ? `goes live in ${environment} on ${time(r.due)}` : `is live in ${environment}`;
      toast([...(r.version ? [`Version ${r.version} ${outcome}.`] : []), ...r.cancelled].join(" "));
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 412) throw error;
      await preview.refetch();
      throw new Error(
        `Someone else has just released in ${environment}, so nothing was changed. Look at the difference again.`,
        { cause: error },
      );
    }
    await queries.invalidateQueries({ queryKey: ["vanity"] });
    onDone?.();
  };
  return (
    <FormDialog {...dialog} wide run={run} ready={preview.isSuccess}>
      {children}
      {preview.isPending && <Loading />}
      {preview.error && (
        <p role="alert" className="notice bad wrap">
          {sentence(preview.error.message)}
        </p>
      )}
      {preview.isSuccess && (
        <>
          {preview.data.cancelled.map((text) => (
            <p key={text} className="notice warn">
              {text.replace(" was cancelled", " will be cancelled")}
            </p>
          ))}
          <Diff diff={preview.data.diff} />
          <Field name="note" label="A note for the history" maxLength={200} spellCheck />
        </>
      )}
    </FormDialog>
  );
}

export function RollbackDialog({
  environment,
  to,
  onClose,
}: {
  environment: string;
  to?: number;
  onClose: () => void;
}) {
  return (
    <ReleaseDialog
      title={to ? `Put version ${to} back in ${environment}` : `Roll back ${environment}`}
      verb="Roll back"
      environment={environment}
      onClose={onClose}
      call={(params) => data(api.POST("/api/v1/vanity/environments/{environment}/rollback", { params, body: { to } }))}
    />
  );
}

const listed = 500;

export function Diff({ diff }: { diff: Schema["VanityDiff"] }) {
  const total = diff.added + diff.changed + diff.removed;
  if (total === 0) return <p className="notice">No path changes for visitors.</p>;
  return (
    <div className="stack close">
      <p className="strong">
        {number(diff.added)} added, {number(diff.changed)} changed, {number(diff.removed)} removed
      </p>
      <ul className="diff scroll card" tabIndex={0} aria-label="Changes">
        {diff.changes.slice(0, listed).map((c) => (
          <li key={c.path}>
            <strong>{c.path}</strong>
            {c.from && <del>− {c.from}</del>}
            {c.to && <ins>+ {c.to}</ins>}
          </li>
        ))}
        {total > listed && <li className="muted">And {count(total - listed, "more change")}.</li>}
      </ul>
    </div>
  );
}
