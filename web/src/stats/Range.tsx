import { useSearchParams } from "wouter";
import { Choice } from "../ui/Button";

/** UTC days, both included. With neither, it is all time. */
export interface Range {
  from?: string;
  to?: string;
}

export const dayLength = 86_400_000;
export const dayOf = (milliseconds: number) => new Date(milliseconds).toISOString().slice(0, 10);

const presets = { "7 days": 7, "30 days": 30, "90 days": 90, "1 year": 365, "All time": 0 };
type Preset = keyof typeof presets;

const rangeOf = (preset: Preset): Range =>
  presets[preset] ? { from: dayOf(Date.now() - (presets[preset] - 1) * dayLength), to: dayOf(Date.now()) } : {};

function usePreset(): Preset | undefined {
  const [parameters] = useSearchParams();
  if (parameters.has("from") || parameters.has("to")) return undefined;
  return (Object.keys(presets) as Preset[]).find((name) => name === parameters.get("range")) ?? "30 days";
}

export function useRange(): Range {
  const [[parameters], preset] = [useSearchParams(), usePreset()];
  return preset
    ? rangeOf(preset)
    : { from: parameters.get("from") || undefined, to: parameters.get("to") || undefined };
}

export function RangePicker() {
  const [[parameters, setParameters], preset, range] = [useSearchParams(), usePreset(), useRange()];
  const set = (values: Range & { range?: string }) => {
    const kept = [...parameters].filter(([name]) => !["range", "from", "to"].includes(name));
    const given = Object.entries(values).filter(([, value]) => value !== undefined) as [string, string][];
    setParameters([...kept, ...given], { replace: true });
  };
  return (
    <div className="row spread flow">
      <Choice
        label="Period"
        options={Object.keys(presets)}
        value={preset ?? ""}
        onChange={(name) => set({ range: name })}
      />
      <div className="row tight dates">
        <input
          type="date"
          aria-label="First day"
          value={range.from ?? ""}
          max={range.to}
          onChange={(event) => set({ ...range, from: event.target.value })}
        />
        <span className="muted">to</span>
        <input
          type="date"
          aria-label="Last day"
          value={range.to ?? ""}
          min={range.from}
          onChange={(event) => set({ ...range, to: event.target.value })}
        />
      </div>
    </div>
  );
}
