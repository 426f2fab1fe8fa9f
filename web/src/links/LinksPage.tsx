import { Download, Link2, Search, SearchX, Tag, Upload } from "lucide-react";
import { useCallback, useEffect, useMemo, useState } from "react";
import { useLocation } from "wouter";
import { api, data } from "../api/client";
import { useMe, usePages } from "../api/queries";
import { Button } from "../ui/Button";
import { useParameter, useSettled } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Failed, Loaded, Loading } from "../ui/states";
import { ExportDialog } from "./dialogs";
import { ImportDialog } from "./ImportDialog";
import { LinkList } from "./LinkList";
import { Shorten } from "./Shorten";

export function LinksPage() {
  const me = useMe();
  const [, navigate] = useLocation();
  const [[text, setText], [tag, setTag]] = [useParameter("q"), useParameter("tag")];
  const [exporting, setExporting] = useState(false);
  const [importing, setImporting] = useState<{ file?: File }>();
  const filter = { q: useSettled(text, 200) || undefined, tag: useSettled(tag, 200) || undefined };
  const { query, items } = usePages(["links", filter], (cursor) =>
    data(api.GET("/api/v1/urls", { params: { query: { ...filter, cursor, limit: cursor ? 500 : 50 } } })),
  );
  const tags = useMemo(() => [...new Set(items.slice(0, 1000).flatMap((link) => link.tags))].sort(), [items]);
  const onTag = useCallback((tag: string) => navigate(`/links?${new URLSearchParams({ tag })}`), [navigate]);
  const { fetchNextPage } = query;
  const more = useCallback(() => void fetchNextPage({ cancelRefetch: false }), [fetchNextPage]);
  const canGoOn = query.hasNextPage && !query.isFetching && !query.error;
  // A search can come back with nothing yet, and more to look through.
  useEffect(() => {
    if (canGoOn && items.length === 0) more();
  }, [canGoOn, items, more]);
  useDroppedFile(me.writes ? setImporting : undefined);

  return (
    <Page
      title="Links"
      actions={
        <>
          {me.writes && (
            <Button icon={Upload} onClick={() => setImporting({})}>
              Import
            </Button>
          )}
          <Button icon={Download} onClick={() => setExporting(true)}>
            Export
          </Button>
        </>
      }
    >
      {me.writes && <Shorten />}
      <div className="row filters">
        <label className="adorned grow">
          <Search aria-hidden />
          <input
            type="search"
            aria-label="Search"
            placeholder="Search links"
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        </label>
        <label className="adorned">
          <Tag aria-hidden />
          <input
            type="search"
            aria-label="Tag"
            placeholder="Tag"
            list="tags"
            value={tag}
            onChange={(event) => setTag(event.target.value)}
          />
        </label>
        <datalist id="tags">
          {tags.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </div>
      <Loaded query={query}>
        {() => (
          <>
            {items.length > 0 && <LinkList links={items} onEnd={canGoOn ? more : undefined} onTag={onTag} />}
            {query.hasNextPage && (query.error ? <Failed error={query.error} retry={more} /> : <Loading />)}
            {items.length === 0 &&
              !query.hasNextPage &&
              (filter.q || filter.tag ? (
                <Empty icon={SearchX} title="No link matches">
                  <Button onClick={() => navigate("/links")}>Clear the filters</Button>
                </Empty>
              ) : (
                <Empty icon={Link2} title="No links yet">
                  Paste a URL above, or drop another shortener's export on this page.
                </Empty>
              ))}
          </>
        )}
      </Loaded>
      {importing && (
        <ImportDialog
          file={importing.file}
          onFile={(file) => setImporting({ file })}
          onClose={() => setImporting(undefined)}
        />
      )}
      {exporting && <ExportDialog filter={filter} onClose={() => setExporting(false)} />}
    </Page>
  );
}

/** Takes a file that is dropped anywhere on the page. */
function useDroppedFile(onDrop?: (dropped: { file?: File }) => void) {
  useEffect(() => {
    const take = (event: DragEvent) => {
      if (!onDrop || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") onDrop({ file: event.dataTransfer.files[0] });
    };
    const stop = new AbortController();
    for (const type of ["dragover", "drop"] as const) addEventListener(type, take, { signal: stop.signal });
    return () => stop.abort();
  }, [onDrop]);
}
