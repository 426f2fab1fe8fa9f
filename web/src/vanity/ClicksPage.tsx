import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, data } from "../api/client";
import { Bars } from "../stats/Bars";
import { RangePicker, useRange } from "../stats/Range";
import { StatsView } from "../stats/StatsView";
import { Timeline } from "../stats/Timeline";
import { useParameter } from "../ui/hooks";
import { Card, Page } from "../ui/Page";
import { Loaded } from "../ui/states";

export function ClicksPage({ name }: { name: string }) {
  const [path] = useParameter("path");
  return (
    <Page
      title={path || `Clicks in ${name}`}
      back={path ? [`/vanity/${name}/clicks`, `Clicks in ${name}`] : ["/vanity", "Vanity URLs"]}
    >
      <RangePicker />
      {path ? <OnePath environment={name} path={path} /> : <AllPaths environment={name} />}
    </Page>
  );
}

const live = { placeholderData: keepPreviousData, refetchInterval: 5000 };

function OnePath(path: { environment: string; path: string }) {
  const query = useRange();
  const stats = useQuery({
    queryKey: ["stats", path, query],
    queryFn: () => data(api.GET("/api/v1/vanity/environments/{environment}/stats/{path}", { params: { path, query } })),
    ...live,
  });
  return <Loaded query={stats}>{(stats) => <StatsView stats={stats} range={query} />}</Loaded>;
}

function AllPaths(path: { environment: string }) {
  const query = useRange();
  const stats = useQuery({
    queryKey: ["stats", path, query],
    queryFn: () => data(api.GET("/api/v1/vanity/environments/{environment}/stats", { params: { path, query } })),
    ...live,
  });
  return (
    <Loaded query={stats}>
      {({ days, paths }) => {
        const total = (key: "clicks" | "bots") => days.reduce((sum, day) => sum + day[key], 0);
        return (
          <>
            <Timeline
              range={query}
              days={days}
              measures={[
                { key: "clicks", name: "Clicks", total: total("clicks") },
                { key: "bots", name: "Bots", total: total("bots") },
              ]}
            />
            <div className="pair">
              <Card title="Top paths">
                <Bars
                  items={paths.map((p) => ({
                    id: p.path,
                    value: p.clicks,
                    label: (
                      <Link to={`/vanity/${path.environment}/clicks?${new URLSearchParams({ path: p.path })}`}>
                        {p.path}
                      </Link>
                    ),
                  }))}
                />
              </Card>
              {paths
                .filter((p) => p.variants.length > 0)
                .map((p) => (
                  <Card key={p.path} title={`Variants of ${p.path}`}>
                    <Bars items={p.variants.map((v) => ({ id: v.name, label: v.name, value: v.clicks }))} />
                  </Card>
                ))}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
