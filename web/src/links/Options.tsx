import { Plus, Trash2 } from "lucide-react";
import type { ChangeEvent, ReactNode } from "react";
import { useDomains } from "../api/queries";
import { Button, IconButton } from "../ui/Button";
import { Field, GroupFault, Select, Tick, TimeField } from "../ui/Form";
import { count } from "../ui/format";
import { Badge } from "../ui/Page";
import { type Draft, parameterOf, withParameter } from "./draft";

interface Props {
  draft: Draft;
  change: (part: Partial<Draft>) => void;
}

type Typed = ChangeEvent<HTMLInputElement | HTMLSelectElement>;
type TextKey = { [K in keyof Draft]: Draft[K] extends string ? K : never }[keyof Draft];

const letters = "abcdefghijklmnopqrstuvwxyz".split("");
const utmKeys = ["source", "medium", "campaign", "term", "content"];

/** All that a link can have besides its destination. */
export function Options({ draft, change, isNew }: Props & { isNew?: boolean }) {
  const domains = useDomains().data ?? [];
  const text = (key: TextKey) => ({
    value: draft[key],
    onChange: (event: Typed) => change({ [key]: event.target.value }),
  });
  const limited = draft.starts || draft.maxVisits || draft.password || draft.locked || draft.disabled;
  return (
    <div className="stack">
      <div className="grid">
        {isNew && (
          <Field name="custom_alias" label="Alias" placeholder="spring-sale" autoCapitalize="none" {...text("alias")} />
        )}
        {isNew && domains.length > 1 && (
          <Select
            name="domain"
            label="Domain"
            options={domains.map((d, i) => (i ? [d.name, d.name] : ["", "The default domain"]))}
            {...text("domain")}
          />
        )}
        <Field name="title" label="Title" {...text("title")} />
        <Field name="tags" label="Tags" placeholder="print, spring" {...text("tags")} />
        <Select
          name="expiry"
          label="Expires"
          options={[
            ...(isNew ? [["default", "After the usual time"] as [string, string]] : []),
            ["never", "Never"],
            ["date", "On a date"],
          ]}
          {...text("expiry")}
        />
        {draft.expiry === "date" && (
          <TimeField name="expiration_date" label="Expires on" required {...text("expires")} />
        )}
      </div>
      <div className="folds">
        <Fold title="Password and limits" note={limited ? "In use" : ""}>
          <div className="grid">
            <Field
              name="password"
              label={draft.locked ? "New password" : "Password"}
              autoComplete="off"
              hint="Visitors must type it."
              {...text("password")}
            />
            <Field name="max_visits" label="Most visits" type="number" min={1} {...text("maxVisits")} />
            <TimeField name="starts_at" label="Starts on" {...text("starts")} />
            <Select
              name="redirect_status"
              label="Redirect"
              options={[
                ["302", "302 Temporary"],
                ["301", "301 Permanent"],
                ["307", "307 Temporary"],
                ["308", "308 Permanent"],
              ]}
              {...text("status")}
            />
          </div>
          <div className="row flow">
            <Tick
              label="Pass on the visitor's query"
              checked={draft.forwardQuery}
              onChange={(event) => change({ forwardQuery: event.target.checked })}
            />
            <Tick
              label="Disabled"
              checked={draft.disabled}
              onChange={(event) => change({ disabled: event.target.checked })}
            />
            {draft.locked && <Button onClick={() => change({ locked: false })}>Remove the password</Button>}
          </div>
        </Fold>
        <Fold title="UTM builder" note={utmKeys.some((key) => parameterOf(draft.url, `utm_${key}`)) ? "In use" : ""}>
          <div className="grid">
            {utmKeys.map((key) => (
              <Field
                key={key}
                name={`utm_${key}`}
                label={`UTM ${key}`}
                disabled={!draft.url}
                value={parameterOf(draft.url, `utm_${key}`)}
                onChange={(event) => change({ url: withParameter(draft.url, `utm_${key}`, event.target.value) })}
              />
            ))}
          </div>
          <p className="small muted">These are written into the destination as you type.</p>
        </Fold>
        <Fold title="Rules" note={draft.rules.length ? count(draft.rules.length, "rule") : ""}>
          <p className="small muted">Send some visitors elsewhere. The first rule that matches wins.</p>
          <Rows
            name="rules"
            noun="rule"
            rows={draft.rules}
            blank={{ device: "", language: "", country: "", to: "" }}
            columns={{
              device: ["Devices", "ios, android"],
              language: ["Languages", "de, pt-BR"],
              country: ["Countries", "AT, CH"],
              to: ["Go to", "https://"],
            }}
            onChange={(rules) => change({ rules })}
          />
        </Fold>
        <Fold title="A/B split" note={draft.variants.length ? count(draft.variants.length, "variant") : ""}>
          <p className="small muted">Share visitors among destinations by weight. Each visitor keeps theirs.</p>
          <Rows
            name="variants"
            noun="variant"
            rows={draft.variants}
            blank={{
              name: letters.find((letter) => draft.variants.every((v) => v.name !== letter)) ?? "",
              weight: "50",
              to: draft.variants.length ? "" : draft.url,
            }}
            columns={{ name: ["Name", ""], weight: ["Weight", ""], to: ["Go to", "https://"] }}
            onChange={(variants) => change({ variants })}
          />
        </Fold>
      </div>
    </div>
  );
}

function Fold({ title, note, children }: { title: string; note: string; children: ReactNode }) {
  return (
    <details>
      <summary>
        {title} {note && <Badge tone="good">{note}</Badge>}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}

interface RowsProps<K extends string> {
  name: string;
  noun: string;
  rows: Record<K, string>[];
  blank: Record<K, string>;
  /** Each column's label and an example. */
  columns: Record<K, [string, string]>;
  onChange: (rows: Record<K, string>[]) => void;
}

function Rows<K extends string>({ name, noun, rows, blank, columns, onChange }: RowsProps<K>) {
  return (
    <>
      {rows.map((row, i) => (
        <div key={i} role="group" aria-label={`${noun} ${i + 1}`}>
          <div className="entry">
            {(Object.keys(columns) as K[]).map((key) => (
              <Field
                key={key}
                name={`${name}[${i}].${key}`}
                label={columns[key][0]}
                placeholder={columns[key][1]}
                type={key === "weight" ? "number" : "text"}
                value={row[key]}
                onChange={(event) => onChange(rows.with(i, { ...row, [key]: event.target.value }))}
              />
            ))}
            <IconButton
              icon={Trash2}
              label={`Remove ${noun} ${i + 1}`}
              onClick={() => onChange(rows.toSpliced(i, 1))}
            />
          </div>
          <GroupFault name={`${name}[${i}]`} />
        </div>
      ))}
      <GroupFault name={name} />
      <div>
        <Button icon={Plus} onClick={() => onChange([...rows, blank])}>
          Add a {noun}
        </Button>
      </div>
    </>
  );
}
