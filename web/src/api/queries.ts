import { QueryClient, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { createContext, use, useMemo } from "react";
import { api, ApiError, data, type Schema } from "./client";

export const newQueryClient = () =>
  new QueryClient({
    defaultOptions: {
      // A cluster on the local network answers whether or not the browser thinks that it is online.
      queries: {
        networkMode: "always",
        retry: (tries, error) => tries < 2 && !(error instanceof ApiError && error.status < 500),
      },
      mutations: { networkMode: "always" },
    },
  });

export const Me = createContext<Schema["User"] | null>(null);

export function useMe() {
  const me = use(Me);
  if (!me) throw new Error("This needs a user.");
  return { ...me, admin: me.role === "admin", editor: me.role !== "user", writes: !me.read_only };
}

export const useDomains = () =>
  useQuery({ queryKey: ["domains"], queryFn: async () => (await data(api.GET("/api/v1/domains"))).items });

interface Page<T> {
  items: T[];
  next_cursor: string | null;
}

/** Follows a list's cursors. */
export function usePages<T>(queryKey: unknown[], fetchPage: (cursor: string | undefined) => Promise<Page<T>>) {
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => fetchPage(pageParam),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    // Refreshing reads every page again, which is too much for someone who has scrolled far.
    staleTime: (query) => ((query.state.data?.pages.length ?? 0) > 3 ? Infinity : 0),
  });
  const items = useMemo(() => query.data?.pages.flatMap((page) => page.items) ?? [], [query.data]);
  return { query, items };
}
