import { useSyncExternalStore } from "react";

/** Who is signed in. One that has run out keeps its alias and has no token, so that their page can wait for them. */
export interface Session {
  alias: string;
  token: string | null;
}

const storageKey = "hopring.session";
const listeners = new Set<() => void>();
let timer: number | undefined;
let current = load();

function load(): Session | null {
  const stored = JSON.parse(localStorage.getItem(storageKey) ?? "null") as (Session & { expires_at: string }) | null;
  const left = stored ? Date.parse(stored.expires_at) - Date.now() : 0;
  clearTimeout(timer);
  // The server has the last word, so a clock that is ahead must not end a session before it begins.
  if (stored?.token && left > 0 && left < 2 ** 31) timer = window.setTimeout(() => expire(stored.token), left);
  return stored;
}

function changed() {
  current = load();
  for (const listener of [...listeners]) listener();
}

// Other tabs sign in and out too.
addEventListener("storage", changed);

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export function begin(session: Session) {
  localStorage.setItem(storageKey, JSON.stringify(session));
  changed();
}

/** Ends the session that has a token, unless another has begun since. */
export function expire(token: string | null) {
  if (current && current.token === token) begin({ alias: current.alias, token: null });
}

export function signOut() {
  localStorage.removeItem(storageKey);
  changed();
}

export const useSession = () => useSyncExternalStore(subscribe, () => current);

/** Gives the token, after the user has signed in again if need be. It fails if they leave, or someone else signs in. */
export function token(): Promise<string> {
  const alias = current?.alias;
  return new Promise((resolve, reject) => {
    const look = () => {
      if (!current || current.alias !== alias) reject(new Error("You have signed out."));
      else if (current.token) resolve(current.token);
      else return;
      stop();
    };
    const stop = subscribe(look);
    look();
  });
}
