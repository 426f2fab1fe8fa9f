import { useSyncExternalStore } from "react";

let message = "";
let timer: number | undefined;
let listener: (() => void) | undefined;

/** Says for a moment that something has been done. */
export function toast(text: string) {
  message = text;
  listener?.();
  clearTimeout(timer);
  if (text) timer = window.setTimeout(() => toast(""), 5000);
}

function subscribe(onChange: () => void) {
  listener = onChange;
  return () => (listener = undefined);
}

export function Toasts() {
  const text = useSyncExternalStore(subscribe, () => message);
  return <div role="status">{text && <p className="toast">{text}</p>}</div>;
}
