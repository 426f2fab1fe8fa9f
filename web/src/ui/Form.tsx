import { type ComponentProps, createContext, type ReactNode, use, useEffect, useId, useRef } from "react";
import { faultOf } from "../api/client";
import { lastTime, sentence, zone } from "./format";

export type Values = Partial<Record<string, string>>;

const Failure = createContext<Error | null>(null);

interface FormProps {
  action: { error: Error | null; isPending: boolean };
  /** Gets the fields that have names. */
  onValues: (values: Values) => void;
  children: ReactNode;
}

function unfold(field?: Element | null) {
  for (let fold = field?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
}

/** Shows its action's error beside the field that caused it, or else at the end. */
export function Form({ action: { error, isPending }, onValues, children }: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    const field = form.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    unfold(field);
    field?.focus();
  }, [error]);
  return (
    <form
      ref={form}
      className="stack"
      // A field that the browser refuses may be folded away, where it could not say so.
      onInvalid={(event) => unfold(event.target as Element)}
      onSubmit={(event) => {
        event.preventDefault();
        if (!isPending) onValues(Object.fromEntries(new FormData(event.currentTarget)) as Values);
      }}
    >
      <Failure value={error}>{children}</Failure>
      {error && (
        <p role="alert" className="notice bad unplaced">
          {sentence(error.message)}
        </p>
      )}
    </form>
  );
}

interface Labelled {
  /** The field's name in the API. */
  name: string;
  label: string;
  hint?: ReactNode;
  /** Keeps the label for screen readers only. */
  quiet?: boolean;
}

type Wiring = Pick<ComponentProps<"input">, "id" | "name" | "aria-invalid" | "aria-describedby">;

function Wrapped({ name, label, hint, quiet, children }: Labelled & { children: (wiring: Wiring) => ReactNode }) {
  const id = useId();
  const fault = faultOf(use(Failure), name);
  return (
    <div className="field">
      <label htmlFor={id} className={quiet ? "unseen" : undefined}>
        {label}
      </label>
      {children({ id, name, "aria-invalid": !!fault, "aria-describedby": fault || hint ? `${id}-note` : undefined })}
      {(fault || hint) && (
        <p id={`${id}-note`} role={fault ? "alert" : undefined} className={fault ? "small fault" : "small muted"}>
          {fault ? sentence(fault) : hint}
        </p>
      )}
    </div>
  );
}

export function Field({ name, label, hint, quiet, ...rest }: Labelled & ComponentProps<"input">) {
  return (
    <Wrapped {...{ name, label, hint, quiet }}>
      {(wiring) => <input spellCheck={false} {...wiring} {...rest} />}
    </Wrapped>
  );
}

/** A time in the browser's zone. Without a limit, the year takes six digits. */
export function TimeField(props: Labelled & ComponentProps<"input">) {
  return <Field type="datetime-local" max={lastTime} hint={`${zone} time`} {...props} />;
}

export function Area({ name, label, hint, quiet, ...rest }: Labelled & ComponentProps<"textarea">) {
  return (
    <Wrapped {...{ name, label, hint, quiet }}>
      {(wiring) => <textarea spellCheck={false} {...wiring} {...rest} />}
    </Wrapped>
  );
}

/** options maps each value to its label. */
export function Select({
  name,
  label,
  hint,
  quiet,
  options,
  ...rest
}: Labelled & ComponentProps<"select"> & { options: [string, string][] }) {
  return (
    <Wrapped {...{ name, label, hint, quiet }}>
      {(wiring) => (
        <select {...wiring} {...rest}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Wrapped>
  );
}

export function Tick({ label, ...rest }: { label: string } & ComponentProps<"input">) {
  return (
    <label className="tick">
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}

/** The error of a list as a whole, or of one of its rows, which no single field has. */
export function GroupFault({ name }: { name: string }) {
  const error = use(Failure);
  const fault = error?.message.startsWith(`${name}: `) && faultOf(error, name);
  return (
    fault && (
      <p role="alert" className="small fault" aria-invalid tabIndex={-1}>
        {sentence(fault)}
      </p>
    )
  );
}
