import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Failure } from "../worker/protocol.js";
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
  /** A button without it submits its form. */
  onClick?: () => void;
  children?: ComponentChildren;
}

export function Button({ icon, label, primary, disabled, onClick, children }: ButtonProps) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={primary ? "button primary" : "button"}
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

type CopyProps = Omit<ButtonProps, "onClick"> & { text: () => string | Promise<string> };

export function CopyButton({ text, icon = "copy", ...button }: CopyProps) {
  const [outcome, setOutcome] = useState<"check" | "cross">();
  useEffect(() => {
    const timer = outcome && setTimeout(() => setOutcome(undefined), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async (): Promise<void> => navigator.clipboard.writeText(await text());
  const onClick = (): void =>
    void copy().then(
      () => setOutcome("check"),
      () => setOutcome("cross"),
    );
  return (
    <>
      <Button {...button} icon={outcome ?? icon} onClick={onClick} />
      <span class="unseen" role="status">
        {outcome && (outcome === "check" ? "Copied" : "Could not copy")}
      </span>
    </>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
  placeholder?: string;
  disabled?: boolean;
}

export function TextField({
  label,
  onChange,
  secret,
  required,
  ...input
}: FieldProps & { secret?: boolean; required?: boolean }) {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        {...input}
        {...(secret ? { type: "password" } : { type: "text" })}
        required={required}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function SelectField({
  label,
  value,
  options,
  onChange,
  disabled,
}: FieldProps & { options: Record<string, string> }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={value}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {!Object.hasOwn(options, value) && <option value={value}>{value}</option>}
        {Object.entries(options).map(([key, text]) => (
          <option key={key} value={key}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Toggle({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}) {
  return (
    <label class="toggle">
      <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

export function Form({ onSubmit, children }: { onSubmit(): void; children: ComponentChildren }) {
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <form class="fields" onSubmit={submit}>
      {children}
    </form>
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
