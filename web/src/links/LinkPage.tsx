import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Pencil, QrCode, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, data, type Schema } from "../api/client";
import { useMe } from "../api/queries";
import { RangePicker, useRange } from "../stats/Range";
import { StatsView } from "../stats/StatsView";
import { Button, CopyButton } from "../ui/Button";
import { date, readable, time } from "../ui/format";
import { useParameter } from "../ui/hooks";
import { Badge, Card, Page, Table } from "../ui/Page";
import { Loaded } from "../ui/states";
import { DeleteDialog, EditDialog, QRDialog } from "./dialogs";
import { type Link, nameOf, paramsOf } from "./draft";
import { Marks } from "./Marks";

export default function LinkPage() {
  const [[code], [domain]] = [useParameter("code"), useParameter("domain")];
  const query = useQuery({
    queryKey: ["link", domain, code],
    queryFn: () => data(api.GET("/api/v1/urls/{code}", { params: paramsOf({ short_code: code, domain }) })),
    gcTime: 0,
  });
  if (query.data) return <Shown link={query.data} />;
  return (
    <Page title={`/${code}`} back={["/links", "Links"]}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function Shown({ link }: { link: Link }) {
  const [me, range, [, navigate]] = [useMe(), useRange(), useLocation()];
  const [dialog, setDialog] = useState<"edit" | "qr" | "delete">();
  const params = paramsOf(link);
  const stats = useQuery({
    queryKey: ["stats", link.short_url, range],
    queryFn: () =>
      data(api.GET("/api/v1/urls/{code}/stats", { params: { ...params, query: { ...params.query, ...range } } })),
    placeholderData: keepPreviousData,
    refetchInterval: 3000,
  });
  const history = useQuery({
    queryKey: ["history", link.etag],
    queryFn: () => data(api.GET("/api/v1/urls/{code}/history", { params })),
  });
  const close = () => setDialog(undefined);
  return (
    <Page
      title={readable(link.short_url)}
      back={["/links", "Links"]}
      about={
        <a href={link.long_url} target="_blank" rel="noreferrer" className="clamp">
          {link.long_url}
        </a>
      }
      actions={
        <>
          <CopyButton text={link.short_url} />
          <Button icon={QrCode} onClick={() => setDialog("qr")}>
            QR code
          </Button>
          {me.writes && (
            <Button icon={Pencil} onClick={() => setDialog("edit")}>
              Edit
            </Button>
          )}
          {me.writes && (
            <Button icon={Trash2} onClick={() => setDialog("delete")}>
              Delete
            </Button>
          )}
        </>
      }
    >
      <div className="row flow small muted">
        {link.title && <span className="strong wrap">{link.title}</span>}
        <span>
          By {link.owner} on {date(link.created_at)} ·{" "}
          {link.expiration_date ? `Expiry ${time(link.expiration_date)}` : "Never expires"}
        </span>
        <Marks link={link} />
        {link.tags.map((tag) => (
          <Badge key={tag}>{tag}</Badge>
        ))}
      </div>
      <RangePicker />
      <Loaded query={stats}>{(stats) => <StatsView stats={stats} range={range} />}</Loaded>
      <Card title="History">
        <Loaded query={history}>
          {({ items }) => (
            <Table
              columns={["When", "Who", "What"]}
              rows={items}
              id={(_, i) => String(i)}
              cells={(change) => [
                time(change.at),
                change.user,
                <div>
                  {change.action === "created" && "Created"}
                  {change.fields.map((f) => (
                    <FieldChange key={f.field} change={f} />
                  ))}
                </div>,
              ]}
            />
          )}
        </Loaded>
      </Card>
      {dialog === "edit" && <EditDialog link={link} onClose={close} />}
      {dialog === "qr" && <QRDialog link={link} onClose={close} />}
      {dialog === "delete" && (
        <DeleteDialog link={link} onClose={close} onGone={() => navigate("/links", { replace: true })} />
      )}
    </Page>
  );
}

function FieldChange({ change: { field, from, to } }: { change: Schema["FieldChange"] }) {
  if (field === "password") return <div>password: {!to ? "removed" : from ? "changed" : "set"}</div>;
  const isTime = field === "expiration_date" || field === "starts_at";
  const said = (value: unknown) => (isTime && typeof value === "string" ? time(value) : show(value));
  return (
    <div>
      {nameOf(field)}: <del>{said(from)}</del> → <ins>{said(to)}</ins>
    </div>
  );
}

function show(value: unknown): string {
  if (Array.isArray(value)) return value.map(show).join(", ") || "none";
  if (typeof value === "string") return value || "none";
  return value === null ? "none" : JSON.stringify(value);
}
