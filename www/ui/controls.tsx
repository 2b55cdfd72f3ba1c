import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Failure } from "../worker/protocol.js";
import { Form } from "./fields.js";
import { Icon, type IconName } from "./icon.js";

interface CardProps {
  title: string;
  hint?: ComponentChildren;
  actions?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, hint, actions, class: kind = "", children }: CardProps) {
  const id = useId();
  return (
    <section class={`card ${kind}`} aria-labelledby={id}>
      <header class="heading">
        <h2 id={id}>{title}</h2>
        {hint && <span class="hint">{hint}</span>}
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

interface ButtonProps {
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  primary?: boolean;
  disabled?: boolean;
  /** Takes a double click as one, where acting twice would do something else. */
  once?: boolean;
  /** A button without it submits its form. */
  onClick?: () => void;
  children?: ComponentChildren;
}

export function Button({ icon, label, primary, disabled, once, onClick, children }: ButtonProps) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={primary ? "button primary" : "button"}
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={(event) => (once && event.detail > 1) || onClick?.()}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** Nothing is copied if `text` gives none. */
type CopyProps = Omit<ButtonProps, "onClick"> & { text: () => string | Promise<string | undefined> };

export function CopyButton({ text, icon = "copy", ...button }: CopyProps) {
  const [outcome, setOutcome] = useState<"check" | "cross">();
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(undefined), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);
  async function copy(): Promise<void> {
    const given = await text();
    if (given === undefined) return;
    await navigator.clipboard.writeText(given);
    setOutcome("check");
  }
  const onClick = (): void => void copy().catch(() => setOutcome("cross"));
  return (
    <>
      <Button {...button} icon={outcome ?? icon} onClick={onClick} />
      <span class="unseen" role="status">
        {outcome && (outcome === "check" ? "Copied" : "Could not copy")}
      </span>
    </>
  );
}

/** Open for as long as it is rendered. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const [dialog, opener] = [ref.current, document.activeElement];
    dialog?.showModal();
    dialog?.querySelector("input")?.select();
    dialog?.querySelector("input")?.focus();
    return () => {
      dialog?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={ref} aria-label={title} onCancel={onClose}>
      <header class="heading">
        <h2>{title}</h2>
        <Button icon="cross" label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

export function Confirm({
  title,
  action,
  onConfirm,
  onClose,
  children,
}: {
  title: string;
  action: string;
  onConfirm(): void;
  onClose(): void;
  children: ComponentChildren;
}) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={onConfirm}>
        <Notice severity="warning">{children}</Notice>
        <div class="actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button primary>{action}</Button>
        </div>
      </Form>
    </Dialog>
  );
}

/** A wait, which can be ended. `fraction` is from 0 to 1, where it is known. */
export function Waiting({
  label,
  fraction,
  onCancel,
}: {
  label: string;
  fraction?: number;
  onCancel(): void;
}) {
  return (
    <div class="progress">
      <progress aria-label="Progress" {...(fraction === undefined ? {} : { value: fraction })} />
      <span class="number">{label}</span>
      <Button onClick={onCancel}>Cancel</Button>
    </div>
  );
}

export function Notice({
  severity,
  children,
}: {
  severity: "error" | "warning" | "note" | "check";
  children: ComponentChildren;
}) {
  return (
    <div class={`notice ${severity}`} role={severity === "error" ? "alert" : undefined}>
      <Icon name={severity} />
      <div>{children}</div>
    </div>
  );
}

export function Failed({ failure }: { failure: Failure | undefined }) {
  return failure ? (
    <Notice severity="error">
      <Prose text={failure.message} />
    </Notice>
  ) : null;
}

/** A message of lakepath's, with what it puts in backticks set as code. */
export function Prose({ text }: { text: string }) {
  return (
    <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>
  );
}

/** Names and their values. Rows without a value are left out. */
export function Facts({ rows }: { rows: [string, ComponentChildren][] }) {
  return (
    <dl class="facts">
      {rows
        .filter(([, value]) => value != null)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** A table that scrolls, by keyboard too, where it does not fit. */
export function Table({
  label,
  columns,
  children,
}: {
  label: string;
  columns: ComponentChildren[];
  children: ComponentChildren;
}) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region must take focus
    <section class="scroller" aria-label={`${label} table`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column, index) =>
              typeof column === "string" ? <th key={index}>{column}</th> : column,
            )}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </section>
  );
}
