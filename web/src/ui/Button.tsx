import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { toast } from "./toast";

interface Props extends ComponentProps<"button"> {
  kind?: "primary" | "danger";
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ kind, icon: Icon, busy, children, onClick, ...rest }: Props) {
  // A busy one is not disabled, which would lose the keyboard's place.
  return (
    <button
      type="button"
      className={`button ${kind ?? ""}`}
      aria-busy={busy}
      onClick={busy ? undefined : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" aria-hidden /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  className,
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" className={`icon ${className ?? ""}`} aria-label={label} title={label} {...rest}>
      <Icon aria-hidden />
    </button>
  );
}

export function CopyButton({ text, label, ref }: { text: string; label?: string; ref?: React.Ref<HTMLButtonElement> }) {
  const [copied, setCopied] = useState(false);
  const copy = () => {
    // A page that came over plain HTTP has no clipboard, and many clusters start that way.
    if (!window.isSecureContext) {
      window.prompt("Copy this:", text);
      return;
    }
    navigator.clipboard.writeText(text).then(
      () => {
        setCopied(true);
        setTimeout(() => setCopied(false), 1500);
      },
      () => toast("The browser did not allow copying."),
    );
  };
  const icon = copied ? Check : Copy;
  if (label) return <IconButton icon={icon} label={copied ? "Copied" : label} onClick={copy} />;
  return (
    <Button ref={ref} icon={icon} onClick={copy}>
      {copied ? "Copied" : "Copy"}
    </Button>
  );
}

export function Choice<T extends string>(props: {
  label: string;
  options: readonly T[];
  value: string;
  onChange: (value: T) => void;
}) {
  return (
    <div className="choice" role="group" aria-label={props.label}>
      {props.options.map((option) => (
        <button key={option} type="button" aria-pressed={option === props.value} onClick={() => props.onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}
