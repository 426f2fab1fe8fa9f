import { useQuery } from "@tanstack/react-query";
import { Download, Search, SearchX } from "lucide-react";
import { useState } from "react";
import { data, guest } from "../api/client";
import { useParameter } from "../ui/hooks";
import { Badge, Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";

/** The parts of OpenAPI that are drawn. */
interface Shape {
  $ref?: string;
  type?: string | string[];
  description?: string;
  enum?: string[];
  items?: Shape;
  properties?: Record<string, Shape>;
  required?: string[];
  readOnly?: boolean;
}
interface Body {
  description?: string;
  content?: Record<string, { schema?: Shape }>;
}
interface Operation {
  summary: string;
  tags: string[];
  security?: unknown[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Shape }[];
  requestBody?: Body;
  responses: Record<string, Body>;
}
interface Description {
  tags: { name: string }[];
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Shape> };
}
type Route = Operation & { method: string; path: string };

export default function ReferencePage() {
  const [text, setText] = useParameter("q");
  const query = useQuery({
    queryKey: ["openapi"],
    queryFn: async () => (await data(guest.GET("/api/v1/openapi.json"))) as Description,
    staleTime: Infinity,
  });
  return (
    <Page
      title="API reference"
      about={
        <>
          Send <code>Authorization: Bearer KEY</code>. Errors are <code>application/problem+json</code>.
        </>
      }
      actions={
        <a className="button" href="/api/v1/openapi.json" download>
          <Download aria-hidden />
          OpenAPI file
        </a>
      }
    >
      <label className="adorned">
        <Search aria-hidden />
        <input
          type="search"
          aria-label="Search"
          placeholder="Search routes"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <Loaded query={query}>
        {(description) => {
          const routes = Object.entries(description.paths)
            .flatMap(([path, item]) =>
              Object.entries(item).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
            )
            .filter((r) => `${r.method} ${r.path} ${r.summary}`.toLowerCase().includes(text.toLowerCase()));
          if (routes.length === 0) return <Empty icon={SearchX} title="No route matches" />;
          return description.tags.map(({ name }) => {
            const own = routes.filter((r) => r.tags.includes(name));
            return (
              own.length > 0 && (
                <section key={name} className="stack close">
                  <h2>{name}</h2>
                  <ul className="card divided">
                    {own.map((route) => (
                      <Entry key={route.method + route.path} route={route} shapes={description.components.schemas} />
                    ))}
                  </ul>
                </section>
              )
            );
          });
        }}
      </Loaded>
    </Page>
  );
}

type Shapes = Record<string, Shape>;

function Entry({ route: r, shapes }: { route: Route; shapes: Shapes }) {
  const [open, setOpen] = useState(false);
  const parameters: Shape = {
    properties: Object.fromEntries(
      (r.parameters ?? []).map((p) => [p.name, { ...p.schema, description: `In the ${p.in}. ${p.description ?? ""}` }]),
    ),
    required: r.parameters?.filter((p) => p.required).map((p) => p.name),
  };
  const bodies: [string, Body | undefined][] = [
    ["Request", r.requestBody],
    ...Object.entries(r.responses)
      .filter(([status]) => status !== "default")
      .map(([status, body]): [string, Body] => [`Answer ${status}`, body]),
  ];
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary className="route">
          <Badge tone={r.method === "GET" ? "good" : r.method === "DELETE" ? "bad" : "warn"}>{r.method}</Badge>
          <span className="grow">
            <code className="wrap">{r.path}</code>
            <span className="small muted block">{r.summary}</span>
          </span>
        </summary>
        {open && (
          <div className="stack">
            <pre className="notice wrap">
              {`curl ${r.method === "GET" ? "" : `-X ${r.method} `}'${location.origin}${r.path}'${r.security ? ' -H "Authorization: Bearer $HOPRING_KEY"' : ""}${r.requestBody ? " --data-binary @body" : ""}`}
            </pre>
            {r.parameters && (
              <>
                <h3>Parameters</h3>
                <Fields shape={parameters} shapes={shapes} />
              </>
            )}
            {bodies.map(
              ([title, body]) =>
                body && (
                  <div key={title} className="stack close">
                    <h3>
                      {title} <span className="small muted">{Object.keys(body.content ?? {}).join(", ")}</span>
                    </h3>
                    <Fields
                      shape={Object.values(body.content ?? {})[0]?.schema}
                      shapes={shapes}
                      request={title === "Request"}
                    />
                  </div>
                ),
            )}
          </div>
        )}
      </details>
    </li>
  );
}

const nameOf = (shape: Shape) => shape.$ref?.split("/").at(-1);

function typeOf(shape: Shape): string {
  const types = [shape.type ?? "any"]
    .flat()
    .map((type) => (type === "array" && shape.items ? `${typeOf(shape.items)}[]` : type));
  return nameOf(shape) ?? (shape.enum ?? types).join(" | ");
}

function Fields({ shape, shapes, request }: { shape?: Shape; shapes: Shapes; request?: boolean }) {
  const inner = shape?.items ?? shape;
  const { properties, required } = (inner && (shapes[nameOf(inner) ?? ""] ?? inner)) ?? {};
  return (
    properties && (
      <ul className="fields small">
        {Object.entries(properties)
          .filter(([, field]) => !(request && field.readOnly))
          .map(([name, field]) => (
            <li key={name}>
              <code className="strong">{name}</code> <code className="muted">{typeOf(field)}</code>{" "}
              {request && required?.includes(name) && <Badge>required</Badge>} {field.description}
              <Fields shape={field} shapes={shapes} request={request} />
            </li>
          ))}
      </ul>
    )
  );
}
