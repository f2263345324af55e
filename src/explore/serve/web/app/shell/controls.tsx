import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { printable } from "../format";
import { Icon, type IconName } from "./icons";
import { useDismissal } from "./use_dismissal";

interface ChoiceProps {
  label: string;
  value: string;
  options: [value: string, text: string, hint?: string][];
  disabled?: boolean;
  onChange: (value: string) => void;
}

export function Segments({ label, value, options, disabled, onChange }: ChoiceProps): JSX.Element {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([each, text, hint]) => (
        <button
          key={each}
          title={hint}
          aria-pressed={each === value}
          disabled={disabled}
          onClick={() => onChange(each)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

/** An option that is given twice is shown once. */
export function Select({ label, value, options, disabled, onChange }: ChoiceProps): JSX.Element {
  return (
    <select
      aria-label={label}
      value={value}
      disabled={disabled}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {[...new Map(options.map(([each, text]) => [each, text]))].map(([each, text]) => (
        <option key={each} value={each}>
          {printable(text)}
        </option>
      ))}
    </select>
  );
}

export function Chip({
  kind,
  text,
  onRemove,
}: {
  kind: string;
  text: string;
  onRemove: () => void;
}): JSX.Element {
  const shown = printable(text);
  return (
    <span class="chip">
      <span class="faint">{printable(kind)}</span>
      <span class="clip" title={shown}>
        {shown}
      </span>
      <button class="plain" aria-label={`Remove ${kind} ${shown}`} onClick={onRemove}>
        <Icon name="close" />
      </button>
    </span>
  );
}

interface MenuProps {
  label: string;
  /** On the button, in place of the label. */
  text?: string;
  icon?: IconName;
  class?: string;
  disabled?: boolean;
  children: (close: () => void) => ComponentChildren;
}

/** A button and its panel, which Escape, a click elsewhere or tabbing away closes. */
export function Menu({
  label,
  text,
  icon,
  disabled,
  children,
  class: kind = "",
}: MenuProps): JSX.Element {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const close = (): void => {
    setOpen(false);
    root.current?.querySelector("button")?.focus();
  };
  useLayoutEffect(() => {
    if (!open) return;
    root.current?.querySelector<HTMLElement>(".popover :is(input, select, button)")?.focus();
  }, [open]);
  useDismissal(root, open, () => setOpen(false));
  return (
    <div class={`menu ${kind}`} ref={root} onKeyDown={({ key }) => key === "Escape" && close()}>
      <button
        aria-label={text && `${label}: ${text}`}
        aria-haspopup="dialog"
        aria-expanded={open}
        disabled={disabled}
        onClick={() => setOpen(!open)}
      >
        {icon && <Icon name={icon} />}
        {text ?? label}
        <Icon name="down" />
      </button>
      {open && (
        <div class="popover" role="dialog" aria-label={label}>
          {children(close)}
        </div>
      )}
    </div>
  );
}
