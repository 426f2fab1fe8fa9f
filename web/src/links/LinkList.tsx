import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { CornerDownRight, MousePointerClick, Pencil, QrCode, Trash2 } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import { Link as Anchor } from "wouter";
import { useMe } from "../api/queries";
import { CopyButton, IconButton } from "../ui/Button";
import { bare, date, readable, short } from "../ui/format";
import { DeleteDialog, EditDialog, QRDialog } from "./dialogs";
import { type Link, pageOf } from "./draft";
import { Marks } from "./Marks";

/** As in the style sheet. Rows of one height can be placed without being drawn. */
const rowHeight = 72;

interface Opened {
  dialog: typeof EditDialog;
  link: Link;
}

/** Draws only the rows in view, and calls onEnd when the last comes near. */
export function LinkList({ links, onEnd, onTag }: { links: Link[]; onEnd?: () => void; onTag: (tag: string) => void }) {
  const [opened, setOpened] = useState<Opened>();
  const list = useRef<HTMLUListElement>(null);
  const above = list.current?.offsetTop ?? 0;
  const rows = useWindowVirtualizer({
    count: links.length,
    estimateSize: () => rowHeight,
    overscan: 8,
    scrollMargin: above,
  });
  const visible = rows.getVirtualItems();
  const nearEnd = (visible.at(-1)?.index ?? 0) > links.length - 20;
  useEffect(() => {
    if (nearEnd) onEnd?.();
  }, [nearEnd, onEnd]);
  return (
    <>
      <ul ref={list} className="card links" aria-label="Links" style={{ height: rows.getTotalSize() + 1 }}>
        {visible.map(({ index }) => {
          const link = links[index];
          return link && <Row key={link.short_url} link={link} index={index} onOpen={setOpened} onTag={onTag} />;
        })}
      </ul>
      {opened && <opened.dialog link={opened.link} onClose={() => setOpened(undefined)} />}
    </>
  );
}

const Row = memo(function Row({
  link,
  index,
  onOpen,
  onTag,
}: {
  link: Link;
  index: number;
  onOpen: (opened: Opened) => void;
  onTag: (tag: string) => void;
}) {
  const me = useMe();
  const name = readable(link.short_url);
  const hostEnd = name.indexOf("/");
  return (
    <li style={{ top: index * rowHeight }} aria-posinset={index + 1} aria-setsize={-1}>
      <div className="grow">
        <div className="row tight">
          <Anchor to={pageOf(link)} className="strong clip name">
            <span className="host">{name.slice(0, hostEnd)}</span>
            {name.slice(hostEnd)}
          </Anchor>
          <CopyButton text={link.short_url} label={`Copy ${name}`} />
          <span className="row tight marks">
            <Marks link={link} />
          </span>
        </div>
        <div className="row tight small muted">
          <CornerDownRight aria-hidden />
          <span className="clip" title={link.long_url}>
            {link.title && `${link.title} · `}
            {bare(link.long_url)}
          </span>
          <span className="wide-only fixed">
            · {date(link.created_at)}
            {link.owner !== me.alias && ` · ${link.owner}`}
          </span>
        </div>
      </div>
      {link.tags.slice(0, 2).map((tag) => (
        <button
          key={tag}
          type="button"
          className="badge clip wide-only"
          title={`Show the links tagged ${tag}`}
          onClick={() => onTag(tag)}
        >
          {tag}
        </button>
      ))}
      <span className="clicks">
        <MousePointerClick aria-hidden />
        {short(link.clicks)}
        <span className="unseen"> clicks</span>
      </span>
      <span className="row none wide-only">
        <IconButton icon={QrCode} label={`QR code of ${name}`} onClick={() => onOpen({ dialog: QRDialog, link })} />
        {me.writes && (
          <IconButton icon={Pencil} label={`Edit ${name}`} onClick={() => onOpen({ dialog: EditDialog, link })} />
        )}
        {me.writes && (
          <IconButton icon={Trash2} label={`Delete ${name}`} onClick={() => onOpen({ dialog: DeleteDialog, link })} />
        )}
      </span>
    </li>
  );
});
