import { type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "./Button";
import { sentence } from "./format";

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <p className="strong">{title}</p>
      <div className="muted stack">{children}</div>
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry: () => unknown }) {
  return (
    <div role="alert">
      <Empty icon={TriangleAlert} title="This could not be loaded">
        <p>{sentence(error.message)}</p>
        <Button onClick={retry}>Try again</Button>
      </Empty>
    </div>
  );
}

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Draws a query's data, or that it is loading or has failed. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data === undefined)
    return query.error ? <Failed error={query.error} retry={() => query.refetch()} /> : <Loading />;
  return (
    <>
      {query.error && (
        <p role="alert" className="notice warn">
          This may be out of date. {sentence(query.error.message)}
        </p>
      )}
      {children(query.data)}
    </>
  );
}

/** Catches a page that cannot be drawn, or that an upgrade of the server has replaced. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    return this.state.error ? <Failed error={this.state.error} retry={() => location.reload()} /> : this.props.children;
  }
}
