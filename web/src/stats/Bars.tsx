import { type ReactNode, useState } from "react";
import { number, percent } from "../ui/format";

export interface Item {
  id: string;
  label: ReactNode;
  value: number;
}

const folded = 8;

/** A ranking, with each item's share of the total. */
export function Bars({
  items,
  total,
  none = "No clicks on these days.",
}: {
  items: Item[];
  total?: number;
  none?: string;
}) {
  const [all, setAll] = useState(false);
  const sorted = items.toSorted((a, b) => b.value - a.value);
  const [most, sum] = [sorted[0]?.value ?? 0, total ?? items.reduce((sum, item) => sum + item.value, 0)];
  if (most === 0) return <p className="muted nothing">{none}</p>;
  return (
    <div className="stack">
      <ol className="bars">
        {sorted.slice(0, all ? undefined : folded).map((item) => (
          <li key={item.id}>
            <span className="bar">
              <i style={{ width: percent(item.value / most) }} />
              <span className="clip">{item.label}</span>
            </span>
            <span className="digits">{number(item.value)}</span>
            <span className="digits muted share">{percent(item.value / sum)}</span>
          </li>
        ))}
      </ol>
      {items.length > folded && (
        <button type="button" className="text" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${items.length}`}
        </button>
      )}
    </div>
  );
}
