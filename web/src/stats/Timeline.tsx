import { useState } from "react";
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { number, short } from "../ui/format";
import { dayLength, dayOf, type Range } from "./Range";

const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const fullName = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
/** A year that is still being typed must not ask for a bar for each day since. */
const maxDays = 3660;

interface Props<K extends string> {
  /** Each is a figure above the chart, and the chart shows the one that is picked. */
  measures: [Measure<K>, ...Measure<K>[]];
  days: (Record<K, number> & { date: string })[];
  range: Range;
}

interface Measure<K> {
  key: K;
  name: string;
  total: number;
}

export function Timeline<K extends string>({ measures, days, range }: Props<K>) {
  const [key, setKey] = useState(measures[0].key);
  const measure = measures.find((m) => m.key === key) ?? measures[0];
  const byDate = new Map(days.map((day) => [day.date, day[key]]));
  const last = Date.parse(range.to ?? dayOf(Date.now()));
  const first = range.from
    ? Date.parse(range.from)
    : Math.min(last - 6 * dayLength, Date.parse(days[0]?.date ?? dayOf(last)));
  const points = [];
  for (let at = Math.max(first, last - maxDays * dayLength); at <= last; at += dayLength)
    points.push({ at, value: byDate.get(dayOf(at)) ?? 0 });
  const axis = { axisLine: false, tickLine: false, tick: { fill: "var(--muted)", fontSize: 12 } };
  return (
    <section className="card" aria-label="Over time">
      <div className="measures">
        {measures.map((m) => (
          <button key={m.key} type="button" aria-pressed={m === measure} onClick={() => setKey(m.key)}>
            <span className="small muted">{m.name}</span> <span className="figure">{number(m.total)}</span>
          </button>
        ))}
      </div>
      <div className="chart">
        {days.every((day) => day[key] === 0) && <p className="muted">Nothing on these days.</p>}
        <ResponsiveContainer height={240}>
          <BarChart data={points} title={`${measure.name} by UTC day`} margin={{ top: 8, right: 12 }}>
            <CartesianGrid vertical={false} stroke="var(--line)" />
            <XAxis dataKey="at" minTickGap={36} tickFormatter={(at: number) => dayName.format(at)} {...axis} />
            <YAxis width={44} allowDecimals={false} tickFormatter={short} {...axis} />
            <Tooltip
              cursor={{ fill: "var(--hover)" }}
              isAnimationActive={false}
              content={({ label }) =>
                typeof label === "number" && (
                  <div className="tip" role="status">
                    <span className="muted">{fullName.format(label)}</span>
                    <strong>
                      {measure.name}: {number(byDate.get(dayOf(label)) ?? 0)}
                    </strong>
                  </div>
                )
              }
            />
            <Bar dataKey="value" fill="var(--accent)" radius={[3, 3, 0, 0]} maxBarSize={40} isAnimationActive={false} />
          </BarChart>
        </ResponsiveContainer>
      </div>
    </section>
  );
}
