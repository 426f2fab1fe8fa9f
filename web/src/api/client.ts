import createClient from "openapi-fetch";
import type { components, paths } from "./schema";
import { expire, token } from "./session";

export type Schema = components["schemas"];

/** A refusal by the API. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Partial<Schema["Problem"]>,
  ) {
    super(problem.detail ?? `The server answered ${status}.`);
  }
}

/** A fault that the console has found by itself, to be shown beside a field like the API's. */
export const invalid = (field: string, message: string) =>
  new ApiError(422, { detail: message, errors: [{ field, message }] });

/** The fields that differ, so that saving a form never undoes what someone else has changed meanwhile. */
export function changed<T extends object>(before: T, after: T): Partial<T> {
  return Object.fromEntries(
    Object.entries(after).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name as keyof T])),
  ) as Partial<T>;
}

async function send(request: Request): Promise<Response> {
  const response = await fetch(request).catch(() => {
    throw new Error("The server cannot be reached. Check your connection, and try again.");
  });
  if (response.ok) return response;
  // A balancer's own errors are not JSON.
  throw new ApiError(response.status, (await response.json().catch(() => ({}))) as Schema["Problem"]);
}

/** A request that meets the end of the session waits for the user to sign in again, so nothing that they typed is lost. */
async function sendSignedIn(request: Request): Promise<Response> {
  for (;;) {
    const [attempt, credential] = [request.clone(), await token()];
    attempt.headers.set("Authorization", `Bearer ${credential}`);
    try {
      return await send(attempt);
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== 401) throw error;
      expire(credential);
    }
  }
}

export const api = createClient<paths>({ fetch: sendSignedIn });
export const guest = createClient<paths>({ fetch: send });

/** The body of an answer. Refusals have been thrown by now. */
export async function data<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** The options that send a body as it is, and not as JSON. */
export const raw = (content: string | Blob) => ({ body: "", bodySerializer: () => content });

/** What an error says of a field, or of anything inside it. */
export function faultOf(error: Error | null, field: string): string | undefined {
  if (!(error instanceof ApiError)) return undefined;
  const listed = error.problem.errors?.find((f) => f.field === field || f.field.startsWith(`${field}[`));
  return (
    listed?.message ?? (error.message.startsWith(`${field}: `) ? error.message.slice(field.length + 2) : undefined)
  );
}
