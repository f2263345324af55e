import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type Interval, localText, moment, zone } from "../time";

interface Props {
  initial: Interval;
  earliest: number;
  action: string;
  onSubmit: (interval: Interval) => void;
}

export function RangeForm({ initial, earliest, action, onSubmit }: Props): JSX.Element {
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
