import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

export function Brand() {
  return (
    <span className="brand">
      <img src={`${import.meta.env.BASE_URL}icon.svg`} alt="" width={26} height={26} />
      Hopring
    </span>
  );
}

interface Props {
  title: string;
  about?: ReactNode;
  /** The address and the name of the page above. */
  back?: [string, string];
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, back, actions, children }: Props) {
  return (
    <div className="page">
      <title>{`${title} · Hopring`}</title>
      {back && (
        <Link to={back[0]} className="back">
          <ArrowLeft aria-hidden />
          {back[1]}
        </Link>
      )}
      <div className="heading">
        <div className="grow">
          <h1 className="wrap">{title}</h1>
          {about && <div className="muted wrap">{about}</div>}
        </div>
        <div className="row flow">{actions}</div>
      </div>
      {children}
    </div>
  );
}

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="card padded stack" aria-label={title}>
      <div className="row spread flow">
        <h2 className="wrap">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Badge({ tone, children }: { tone?: "good" | "warn" | "bad"; children: ReactNode }) {
  return <span className={`badge ${tone ?? ""}`}>{children}</span>;
}

/** A table that becomes a list at phone width. The last column may be unnamed, for buttons. */
export function Table<T>(props: {
  columns: string[];
  rows: T[];
  id: (row: T, i: number) => string;
  cells: (row: T) => ReactNode[];
}) {
  return (
    <table className="table">
      <thead>
        <tr>
          {props.columns.map((name) => (
            <th key={name} scope="col">
              {name || <span className="unseen">Actions</span>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((row, i) => (
          <tr key={props.id(row, i)}>
            {props.cells(row).map((cell, column) => (
              <td key={column} data-label={props.columns[column]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
