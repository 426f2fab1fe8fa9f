import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, data } from "../api/client";
import { useMe } from "../api/queries";
import { pageOf } from "../links/draft";
import { Choice } from "../ui/Button";
import { readable } from "../ui/format";
import { useParameter } from "../ui/hooks";
import { Card, Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Bars } from "./Bars";
import { RangePicker, useRange } from "./Range";
import { Audience } from "./StatsView";
import { Timeline } from "./Timeline";

export default function OverviewPage() {
  const [me, range, [owner, setOwner]] = [useMe(), useRange(), useParameter("owner")];
  const overview = useQuery({
    queryKey: ["overview", owner, range],
    // With no first day it would cover only a month.
    queryFn: () =>
      data(
        api.GET("/api/v1/stats", {
          params: { query: { to: range.to, from: range.from ?? "1970-01-01", owner: owner || undefined, limit: 20 } },
        }),
      ),
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
  });
  return (
    <Page
      title="Stats"
      about={me.admin && !owner ? "Everyone's links, by UTC day." : `The links of ${owner || me.alias}, by UTC day.`}
      actions={
        me.admin && (
          <Choice
            label="Whose links"
            options={["Everyone", "Mine"]}
            value={owner ? "Mine" : "Everyone"}
            onChange={(whose) => setOwner(whose === "Mine" ? me.alias : "")}
          />
        )
      }
    >
      <RangePicker />
      <Loaded query={overview}>
        {(o) => (
          <>
            <Timeline
              range={range}
              days={o.days}
              measures={[
                { key: "clicks", name: "Clicks", total: o.clicks },
                { key: "created", name: "New links", total: o.created },
                { key: "bots", name: "Bots", total: o.bots },
              ]}
            />
            <div className="pair">
              <Card title="Top links">
                <Bars
                  total={o.clicks}
                  items={o.top.map((link) => ({
                    id: link.short_url,
                    value: link.clicks,
                    label: <Link to={pageOf(link)}>{readable(link.short_url)}</Link>,
                  }))}
                />
              </Card>
              <Audience stats={o} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
