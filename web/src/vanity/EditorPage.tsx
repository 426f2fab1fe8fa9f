import { useQuery } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { useLocation } from "wouter";
import { api, ApiError, data, raw } from "../api/client";
import { useMe } from "../api/queries";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { count, sentence } from "../ui/format";
import { useSettled } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { ReleaseDialog } from "./ReleaseDialog";

const filePath = "/api/v1/vanity/environments/{environment}/file";
const starter = `# Subdomains, under each its paths, and for each a query or a whole URL.
join:
  share: utm_medium=referral
`;

/** A text, and the version that it was made from. */
interface Draft {
  version: number;
  text: string;
}

/** What has been typed and not released, so that looking at another page loses nothing. */
const drafts = new Map<string, Draft>();
addEventListener("beforeunload", (event) => {
  if (drafts.size > 0) event.preventDefault();
});

export function EditorPage({ name }: { name: string }) {
  const environment = useQuery({
    queryKey: ["vanity", name],
    queryFn: () =>
      data(api.GET("/api/v1/vanity/environments/{environment}", { params: { path: { environment: name } } })),
    refetchInterval: 2000,
    gcTime: 0,
  });
  const version = environment.data?.version ?? 0;
  const live = useQuery({
    queryKey: ["version", name, version],
    queryFn: async () => ({
      version,
      text: version
        ? await data(api.GET("/api/v1/vanity/versions/{version}", { params: { path: { version } }, parseAs: "text" }))
        : starter,
    }),
    enabled: environment.isSuccess,
    placeholderData: (previous) => previous,
    staleTime: Infinity,
  });
  return (
    <Page
      title={`Edit ${name}`}
      back={["/vanity", "Vanity URLs"]}
      about="JSON or YAML. It is checked as you type, and you see the difference before it goes live."
    >
      <Loaded query={environment}>
        {() => <Loaded query={live}>{(live) => <Editor name={name} live={live} />}</Loaded>}
      </Loaded>
    </Page>
  );
}

function Editor({ name, live }: { name: string; live: Draft }) {
  const [me, [, navigate], area] = [useMe(), useLocation(), useRef<HTMLTextAreaElement>(null)];
  const id = `${me.alias} ${name}`;
  const [typed, setTyped] = useState(drafts.get(id));
  const [reviewing, setReviewing] = useState(false);
  const [discarding, setDiscarding] = useState(false);
  const { text, version } = typed ?? live;
  const change = (draft?: Draft) => {
    if (draft) drafts.set(id, draft);
    else drafts.delete(id);
    setTyped(draft);
  };
  const settled = useSettled(text, 400);
  const [checks, setChecks] = useState(0);
  useEffect(() => setChecks((n) => n + 1), [settled]);
  const check = useQuery({
    queryKey: ["check", name, checks],
    queryFn: () =>
      data(
        api.PUT(filePath, {
          params: { path: { environment: name }, query: { dry_run: true } },
          ...raw(settled || "\n"),
        }),
      ),
    enabled: me.writes && checks > 0,
    gcTime: 0,
  });
  const faults = (check.error instanceof ApiError && check.error.problem.errors) || [];
  const numbers = useMemo(
    () =>
      text
        .split("\n")
        .map((_, i) => i + 1)
        .join("\n"),
    [text],
  );
  const goTo = (line: number) => {
    const lines = area.current?.value.split("\n").slice(0, line) ?? [];
    const end = lines.join("\n").length;
    area.current?.focus();
    area.current?.setSelectionRange(end - (lines.at(-1)?.length ?? 0), end);
    area.current?.parentElement?.scrollTo({ top: (line - 5) * lineHeight });
  };
  const stale = version !== live.version;
  return (
    <>
      {stale && (
        <div role="alert" className="notice warn stack close">
          <p>Version {live.version} went live while you were editing. Releasing your text would undo its changes.</p>
          <div className="row flow">
            <Button onClick={() => change()}>Drop my changes</Button>
            <Button onClick={() => change({ text, version: live.version })}>Keep my text</Button>
          </div>
        </div>
      )}
      <div className="card editor">
        {faults.map((f, i) => (
          <i key={i} style={{ top: ((f.line ?? 1) - 1) * lineHeight }} />
        ))}
        <pre aria-hidden>{numbers}</pre>
        <textarea
          ref={area}
          aria-label="Vanity file"
          aria-invalid={faults.length > 0}
          wrap="off"
          spellCheck={false}
          autoCapitalize="none"
          readOnly={!me.writes}
          value={text}
          onChange={(event) => change({ version, text: event.target.value })}
        />
      </div>
      {me.writes && (
        <div className="row spread flow top">
          <div role="status" className="grow verdict">
            {check.isSuccess && (
              <p className="row tight fine">
                <CircleCheck aria-hidden /> No faults
              </p>
            )}
            {check.error && (
              <p className="strong fault">
                {faults.length ? count(faults.length, "fault") : sentence(check.error.message)}
              </p>
            )}
            <ul className="plain">
              {faults.slice(0, 100).map((f, i) => (
                <li key={i} className="wrap">
                  <button type="button" className="text" onClick={() => goTo(f.line ?? 1)}>
                    Line {f.line}
                  </button>{" "}
                  <code>{f.field}</code> {sentence(f.message)}
                </li>
              ))}
            </ul>
          </div>
          <div className="row">
            {typed && <Button onClick={() => setDiscarding(true)}>Discard</Button>}
            <Button
              kind="primary"
              disabled={stale || faults.length > 0 || (!typed && version > 0)}
              onClick={() => setReviewing(true)}
            >
              Review and release
            </Button>
          </div>
        </div>
      )}
      {discarding && (
        <FormDialog
          title="Discard your changes?"
          verb="Discard"
          danger
          run={() => Promise.resolve(undefined).then(change)}
          onClose={() => setDiscarding(false)}
        >
          <p>They have not been released, and cannot be brought back.</p>
        </FormDialog>
      )}
      {reviewing && (
        <ReleaseDialog
          title={`Release in ${name}`}
          verb="Release"
          environment={name}
          // Against the version that the text was made from, whatever the preview has seen.
          call={(params) =>
            data(api.PUT(filePath, { params: { ...params, header: { "If-Match": `v${version}` } }, ...raw(text) }))
          }
          onClose={() => setReviewing(false)}
          onDone={() => {
            change();
            navigate("/vanity");
          }}
        />
      )}
    </>
  );
}

/** As in the style sheet. */
const lineHeight = 22;
