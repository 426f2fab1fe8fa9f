import { useMutation } from "@tanstack/react-query";
import { LogOut, X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button, IconButton } from "./Button";
import { Form, type Values } from "./Form";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  /** Hides the page behind it. Closing it signs out, which a stray Escape must not do. */
  gate?: boolean;
  children: ReactNode;
}

/** The browser's own modal, which keeps the focus inside and closes on Escape. It is open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, gate, children }: Props) {
  const [ref, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input:not([type=file]), textarea")?.focus();
    // Closing it gives the focus back to what opened it.
    return () => dialog?.close();
  }, [ref]);
  return (
    <dialog
      ref={ref}
      aria-labelledby={id}
      data-wide={wide}
      data-opaque={gate}
      closedby={gate ? "none" : undefined}
      onCancel={(event) => {
        if (event.target === event.currentTarget) onClose();
      }}
    >
      <div className="row spread">
        <h2 id={id} className="wrap">
          {title}
        </h2>
        <IconButton icon={gate ? LogOut : X} label={gate ? "Sign out" : "Close"} onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}

interface FormDialogProps extends Omit<Props, "gate"> {
  verb: string;
  danger?: boolean;
  /** False keeps the button off. */
  ready?: boolean;
  /** The dialog closes when this has worked. */
  run: (values: Values) => Promise<unknown>;
}

/** A dialog that asks for something, or only for a yes, and then does it. */
export function FormDialog({ verb, danger, ready = true, run, children, ...dialog }: FormDialogProps) {
  const action = useMutation({ mutationFn: run });
  return (
    <Dialog {...dialog}>
      <Form action={action} onValues={(values) => action.mutate(values, { onSuccess: dialog.onClose })}>
        {children}
        <div className="row actions">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" kind={danger ? "danger" : "primary"} busy={action.isPending} disabled={!ready}>
            {verb}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
