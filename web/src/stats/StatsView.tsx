import { useState } from "react";
import type { Schema } from "../api/client";
import { Choice } from "../ui/Button";
import { Card } from "../ui/Page";
import { Bars } from "./Bars";
import type { Range } from "./Range";
import { Timeline } from "./Timeline";

type Dimensions = Pick<Schema["Stats"], "referrers" | "countries" | "devices" | "browsers" | "systems">;

const regions = new Intl.DisplayNames(undefined, { type: "region" });
const words = new Map(
  Object.entries({
    direct: "Direct",
    other: "Other",
    unknown: "Unknown",
    desktop: "Desktop",
    mobile: "Phone",
    tablet: "Tablet",
    tv: "TV",
  }),
);

function itemsOf(counts: Record<string, number>, name = (value: string) => words.get(value) ?? value) {
  return Object.entries(counts).map(([id, value]) => ({ id, label: name(id), value }));
}

/** The clicks of one link or vanity path. */
export function StatsView({ stats, range }: { stats: Schema["Stats"]; range: Range }) {
  return (
    <>
      <Timeline
        range={range}
        days={stats.days}
        measures={[
          { key: "clicks", name: "Clicks", total: stats.clicks },
          { key: "visitors", name: "Visitors (estimate)", total: stats.visitors },
          { key: "bots", name: "Bots", total: stats.bots },
        ]}
      />
      <div className="pair">
        <Audience stats={stats} />
        {Object.keys(stats.variants).length > 0 && (
          <Card title="Variants">
            <Bars items={itemsOf(stats.variants, String)} />
          </Card>
        )}
      </div>
    </>
  );
}

/** Who clicked, in three cards. */
export function Audience({ stats }: { stats: Dimensions }) {
  const [kind, setKind] = useState<"Type" | "Browser" | "System">("Type");
  return (
    <>
      <Card title="Referrers">
        <Bars items={itemsOf(stats.referrers)} />
      </Card>
      <Card title="Countries">
        <Bars items={itemsOf(stats.countries, (code) => words.get(code) ?? regions.of(code) ?? code)} />
      </Card>
      <Card
        title="Devices"
        aside={<Choice label="Devices by" options={["Type", "Browser", "System"]} value={kind} onChange={setKind} />}
      >
        <Bars items={itemsOf({ Type: stats.devices, Browser: stats.browsers, System: stats.systems }[kind])} />
      </Card>
    </>
  );
}
