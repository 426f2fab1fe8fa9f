import { changed, type Schema } from "../api/client";
import { lastTime, list } from "../ui/format";

export type Link = Schema["Link"];

/** A link as its form holds it. */
export interface Draft {
  url: string;
  alias: string;
  domain: string;
  title: string;
  tags: string;
  expiry: "default" | "never" | "date";
  expires: string;
  starts: string;
  /** Empty keeps the one that the link has, if locked is still set. */
  password: string;
  locked: boolean;
  maxVisits: string;
  status: string;
  forwardQuery: boolean;
  disabled: boolean;
  rules: Record<"device" | "language" | "country" | "to", string>[];
  variants: Record<"name" | "weight" | "to", string>[];
}

/** A time as a datetime-local input has it. */
function local(iso: string | null | undefined) {
  if (!iso) return "";
  const at = new Date(iso);
  // Exports write “never” as the end of 9999, which east of Greenwich is in the year after.
  const shifted = Math.min(at.getTime() - at.getTimezoneOffset() * 60_000, Date.parse(`${lastTime}Z`));
  return new Date(shifted).toISOString().slice(0, 16);
}

/** Tags are separated by commas, and one that has a comma is in quotes, as in a CSV file. */
const tagsText = (tags: string[]) =>
  tags.map((tag) => (/^"|,/.test(tag) ? `"${tag.replaceAll('"', '""')}"` : tag)).join(", ");

const tagsOf = (text: string) =>
  [...text.matchAll(/\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g)]
    .map(([whole, quoted]) => (quoted?.replaceAll('""', '"') ?? whole).trim())
    .filter(Boolean);

export function draftOf(link?: Link): Draft {
  return {
    url: link?.long_url ?? "",
    alias: "",
    domain: "",
    title: link?.title ?? "",
    tags: tagsText(link?.tags ?? []),
    expiry: !link ? "default" : link.expiration_date ? "date" : "never",
    expires: local(link?.expiration_date),
    starts: local(link?.starts_at),
    password: "",
    locked: link?.has_password ?? false,
    maxVisits: String(link?.max_visits ?? ""),
    status: String(link?.redirect_status ?? 302),
    forwardQuery: link?.forward_query ?? true,
    disabled: link?.disabled ?? false,
    rules: (link?.rules ?? []).map((r) => ({
      device: r.device?.join(", ") ?? "",
      language: r.language?.join(", ") ?? "",
      country: r.country?.join(", ") ?? "",
      to: r.to,
    })),
    variants: (link?.variants ?? []).map((v) => ({ ...v, weight: String(v.weight) })),
  };
}

/** People leave out https://, and mean it. */
export const withScheme = (text: string) =>
  /^[^\s/:?#@]+\.[^\s/:?#@]+(:\d+)?([/?#]|$)/.test(text.trim()) ? `https://${text.trim()}` : text;

function fields(d: Draft) {
  const utc = (text: string) => (text ? new Date(text).toISOString() : null);
  return {
    long_url: withScheme(d.url),
    title: d.title,
    tags: tagsOf(d.tags),
    expiration_date: { default: undefined, never: null, date: utc(d.expires) }[d.expiry],
    starts_at: utc(d.starts),
    password: d.password || (d.locked ? undefined : null),
    max_visits: d.maxVisits ? Number(d.maxVisits) : null,
    redirect_status: Number(d.status),
    forward_query: d.forwardQuery,
    disabled: d.disabled,
    rules: d.rules.map((r) => ({
      device: list(r.device),
      language: list(r.language),
      country: list(r.country),
      to: withScheme(r.to),
    })),
    variants: d.variants.map((v) => ({ name: v.name, weight: Number(v.weight), to: withScheme(v.to) })),
  } satisfies Schema["PatchLink"];
}

/** Only what was changed, so that a form never rounds a time that nobody touched. */
export const changes = (before: Draft, after: Draft) => changed(fields(before), fields(after));

const names: Partial<Record<string, string>> = {
  long_url: "destination",
  expiration_date: "expiry",
  starts_at: "start",
  max_visits: "most visits",
};

/** What the console calls a field of the API. */
export const nameOf = (field: string) => names[field] ?? field.replaceAll("_", " ");

function splitURL(url: string) {
  const [, base = "", query = "", fragment = ""] = /^([^?#]*)\??([^#]*)(.*)$/s.exec(url.trim()) ?? [];
  return { base, pairs: query ? query.split("&") : [], fragment };
}

export const parameterOf = (url: string, key: string) =>
  new URLSearchParams(splitURL(url).pairs.join("&")).get(key) ?? "";

/** Sets one pair of a URL's query, and leaves every other byte as it is. */
export function withParameter(url: string, key: string, value: string) {
  const { base, pairs, fragment } = splitURL(url);
  const at = pairs.findIndex((pair) => pair.split("=")[0] === key);
  pairs.splice(at < 0 ? pairs.length : at, 1, ...(value ? [`${key}=${encodeURIComponent(value)}`] : []));
  return base + (pairs.length ? `?${pairs.join("&")}` : "") + fragment;
}

export function pageOf(link: { short_code: string; domain: string }) {
  return `/links/detail?${new URLSearchParams({ code: link.short_code, ...(link.domain && { domain: link.domain }) })}`;
}

export const paramsOf = (link: { short_code: string; domain: string }) => ({
  path: { code: link.short_code },
  query: { domain: link.domain || undefined },
});
