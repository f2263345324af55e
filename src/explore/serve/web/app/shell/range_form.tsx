import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type Interval, localText, moment, zone } from "../time";

interface Props {
  initial: Interval;
  allowed: () => Interval;
  action: string;
  onSubmit: (interval: Interval) => void;
}

/** What the plan keeps of a range. If that is nothing, the oldest that it does keep. */
function fitted({ from, to }: Interval, allowed: Interval): Interval {
  if (to > allowed.from) return { from: Math.max(from, allowed.from), to };
  const length = Math.min(to - from, (allowed.to - allowed.from) / 2);
  return { from: allowed.from, to: allowed.from + length };
}

export function RangeForm({ action, onSubmit, ...props }: Props): JSX.Element {
  // As when the form opened, so that a start does not become a fault while it is read.
  const [allowed] = useState(props.allowed);
  const earliest = allowed.from;
  const initial = fitted(props.initial, allowed);
  const [texts, setTexts] = useState({ from: localText(initial.from), to: localText(initial.to) });
  const [from, to] = [Date.parse(texts.from), Date.parse(texts.to)];
  let fault = "";
  if (!(from < to)) fault = "Give a start, and an end after it.";
  else if (from < earliest) fault = `The plan reaches back to ${moment(earliest)}.`;
  const field = (bound: "from" | "to", title: string): JSX.Element => (
    <label>
      {title} ({zone(initial[bound])})
      <input
        type="datetime-local"
        step={1}
        min={localText(earliest)}
        max="2149-12-31T00:00"
        value={texts[bound]}
        onInput={(event) => setTexts({ ...texts, [bound]: event.currentTarget.value })}
      />
    </label>
  );
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit({ from, to });
      }}
    >
      {field("from", "From")}
      {field("to", "To")}
      {fault && <p role="alert">{fault}</p>}
      <button class="primary" disabled={fault !== ""}>
        {action}
      </button>
    </form>
  );
}
