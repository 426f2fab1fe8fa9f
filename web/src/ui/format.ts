const whole = new Intl.NumberFormat();
const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const zone = times.resolvedOptions().timeZone.replaceAll("_", " ");
/** The latest that a field for a time can hold. */
export const lastTime = "9999-12-31T23:59";

export const number = (n: number) => whole.format(n);
export const short = (n: number) => compact.format(n);
export const count = (n: number, noun: string) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
export const date = (iso: string) => days.format(new Date(iso));
export const time = (iso: string) => times.format(new Date(iso));
export const bare = (url: string) => url.replace(/^https?:\/\//, "");

/** Starts the API's words with a capital, unless they start with a name. */
export const sentence = (text: string) => text.replace(/^[a-z](?=[a-z']*[ ,;])/, (first) => first.toUpperCase());

/** A short URL as people read it. */
export const readable = (shortURL: string) => decodeURI(bare(shortURL));

export const list = (text: string) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

export function save(content: Blob, name: string) {
  const url = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
