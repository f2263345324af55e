import type { JSX } from "preact";

import type { Metadata } from "../api/types";
import { amount, changeText, percent, printable, share, shortPlace, unchanged } from "../format";
import { changeOf } from "./colours";
import type { Box } from "./layout";
import type { Totals } from "./tree";

const MAX_LISTED = 12;
const ORIGINS = {
  own: "Own code",
  library: "A library",
  standard: "The standard library",
  interpreter: "The interpreter or VM",
  kernel: "The kernel",
};

function Part({ value, of }: { value: number; of: Metadata }): JSX.Element {
  return (
    <td>
      <b>{percent(share(value, of.total))}</b> <span class="faint">{amount(value, of.unit)}</span>
    </td>
  );
}

function Folded({ box }: { box: Box }): JSX.Element {
  const calls = [box.call];
  while (calls.length < Math.min(box.folded, MAX_LISTED)) calls.push(calls.at(-1)!.children[0]!);
  return (
    <>
      <div>{box.folded} frames that do little but call the next. Click to show them.</div>
      <div>
        {calls.map(({ id, frame }) => (
          <div key={id} class="place clip">
            {printable(frame.name)}
          </div>
        ))}
        {box.folded > MAX_LISTED && <div class="place">…</div>}
      </div>
    </>
  );
}

interface Props {
  box: Box;
  totals: Totals;
  /** Among callers, a value is the focused function's, so there is no self. */
  withSelf: boolean;
}

export function FrameDetails({ box, totals, withSelf }: Props): JSX.Element {
  if (box.folded) return <Folded box={box} />;
  const { call } = box;
  const { base, next, comparison } = totals;
  const change = changeOf(call, totals);
  const row = (title: string, before: number, after: number): JSX.Element => (
    <tr>
      <th>{title}</th>
      {base && <Part value={before} of={base} />}
      <Part value={after} of={next} />
    </tr>
  );
  return (
    <>
      <div class="name">{printable(call.frame.name.slice(0, 1000))}</div>
      {call.place && <div class="place">{shortPlace(call.place)}</div>}
      <table>
        <tbody>
          {base && (
            <tr>
              <th />
              <th>Base</th>
              <th>New</th>
            </tr>
          )}
          {row("Total", call.baseTotal, call.total)}
          {withSelf && row("Self", call.baseSelf, call.self)}
        </tbody>
      </table>
      {call.frame.origin && <div class="faint">{ORIGINS[call.frame.origin]}</div>}
      {comparison && (
        <div class={change > 0 ? "grew" : change < 0 ? "shrank" : "faint"}>
          {change
            ? `${changeText(change, comparison)} ${comparison.by === "share" ? "points of share" : "for each instance"}`
            : unchanged(comparison)}
        </div>
      )}
    </>
  );
}
