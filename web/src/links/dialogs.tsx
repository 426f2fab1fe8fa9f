import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useEffect, useState } from "react";
import { api, ApiError, changed, data } from "../api/client";
import { Button } from "../ui/Button";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Field, Select } from "../ui/Form";
import { readable, save } from "../ui/format";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toast";
import { changes, draftOf, type Link, nameOf, paramsOf } from "./draft";
import { Options } from "./Options";

interface Props {
  link: Link;
  onClose: () => void;
}

/** Changes a link, or for null takes it out, in every list that is loaded, so that whoever has scrolled far keeps their place. */
function useReplace(link: Link) {
  const queries = useQueryClient();
  return (next: Link | null) => {
    queries.setQueriesData<{ pages: { items: Link[] }[] }>(
      { queryKey: ["links"] },
      (loaded) =>
        loaded && {
          ...loaded,
          pages: loaded.pages.map((page) => ({
            ...page,
            items: page.items.flatMap((l) => (l.short_url === link.short_url ? (next ?? []) : l)),
          })),
        },
    );
    if (next) void queries.invalidateQueries({ queryKey: ["link"] });
  };
}

export function EditDialog({ link: opened, onClose }: Props) {
  // The form stays with the revision that it was filled from, whatever is loaded behind it.
  const [link, setLink] = useState(opened);
  const [draft, setDraft] = useState(() => draftOf(link));
  const replace = useReplace(link);
  const run = async () => {
    try {
      const params = { ...paramsOf(link), header: { "If-Match": link.etag } };
      replace(await data(api.PATCH("/api/v1/urls/{code}", { params, body: changes(draftOf(link), draft) })));
      toast("Saved.");
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 412) throw error;
      const fresh = await data(api.GET("/api/v1/urls/{code}", { params: paramsOf(link) }));
      const [was, now] = [draftOf(link), draftOf(fresh)];
      const mine = changed(was, draft);
      // These two fields are one value.
      if (mine.expiry ?? mine.expires) Object.assign(mine, { expiry: draft.expiry, expires: draft.expires });
      const merged = { ...now, ...mine };
      const clashes = Object.keys(changes(was, now)).filter((name) => name in changes(now, merged));
      setLink(fresh);
      setDraft(merged);
      replace(fresh);
      throw new Error(
        clashes.length
          ? `Someone has changed this link meanwhile. Saving again replaces their ${clashes.map(nameOf).join(", ")} with yours.`
          : "Someone has changed this link meanwhile. The form now has their changes and yours; check it, and save again.",
        { cause: error },
      );
    }
  };
  return (
    <FormDialog title={`Edit ${readable(link.short_url)}`} verb="Save" wide run={run} onClose={onClose}>
      <Field
        name="long_url"
        label="Destination"
        required
        value={draft.url}
        onChange={(event) => setDraft({ ...draft, url: event.target.value })}
      />
      <Options draft={draft} change={(part) => setDraft({ ...draft, ...part })} />
    </FormDialog>
  );
}

export function DeleteDialog({ link, onClose, onGone }: Props & { onGone?: () => void }) {
  const replace = useReplace(link);
  const run = async () => {
    await api.DELETE("/api/v1/urls/{code}", { params: paramsOf(link) });
    replace(null);
    toast("Deleted.");
    onGone?.();
  };
  return (
    <FormDialog title="Delete this link?" verb="Delete" danger run={run} onClose={onClose}>
      <p className="wrap">
        <strong>{readable(link.short_url)}</strong> will stop working, wherever it is printed, and its clicks will be
        deleted. This cannot be undone.
      </p>
    </FormDialog>
  );
}

export function QRDialog({ link, onClose }: Props) {
  const fetchQR = (format: "png" | "svg") =>
    data(
      api.GET("/api/v1/urls/{code}/qr", {
        params: { ...paramsOf(link), query: { ...paramsOf(link).query, format, size: 1024 } },
        parseAs: "blob",
      }),
    );
  const picture = useQuery({
    queryKey: ["qr", link.short_url],
    queryFn: async () => URL.createObjectURL(await fetchQR("png")),
    gcTime: 0,
    staleTime: Infinity,
  });
  useEffect(() => () => URL.revokeObjectURL(picture.data ?? ""), [picture.data]);
  const download = useMutation({
    mutationFn: async (format: "png" | "svg") => save(await fetchQR(format), `${link.short_code}.${format}`),
  });
  return (
    <Dialog title={readable(link.short_url)} onClose={onClose}>
      <div className="stack">
        <Loaded query={picture}>
          {(url) => <img className="qr" src={url} alt={`A QR code of ${link.short_url}`} />}
        </Loaded>
        {download.error && (
          <p role="alert" className="notice bad">
            {download.error.message}
          </p>
        )}
        <div className="row middle">
          <Button icon={Download} onClick={() => download.mutate("png")}>
            PNG
          </Button>
          <Button icon={Download} onClick={() => download.mutate("svg")}>
            SVG
          </Button>
        </div>
      </div>
    </Dialog>
  );
}

export function ExportDialog({ filter, onClose }: { filter: { q?: string; tag?: string }; onClose: () => void }) {
  return (
    <FormDialog
      title={filter.q || filter.tag ? "Export the links that match" : "Export all links"}
      verb="Download"
      onClose={onClose}
      run={async (values) => {
        const format = values.format === "jsonl" ? "jsonl" : "csv";
        save(
          await data(api.GET("/api/v1/export", { params: { query: { ...filter, format } }, parseAs: "blob" })),
          `links.${format}`,
        );
      }}
    >
      <Select
        name="format"
        label="Format"
        hint="Both can be imported again. Only JSON lines keep passwords."
        options={[
          ["csv", "CSV, for a spreadsheet"],
          ["jsonl", "JSON lines, with everything"],
        ]}
      />
    </FormDialog>
  );
}
