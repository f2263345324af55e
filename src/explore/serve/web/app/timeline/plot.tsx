// The chart with what lies over it: events, the compared or busiest times, and the selection.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Deploy, Incident } from "../api/types";
import { printable } from "../format";
import { keyOf, KINDS } from "../incidents/events_panel";
import { Tooltip } from "../shell/tooltip";
import { useDismissal } from "../shell/use_dismissal";
import { type Interval, intervalText, moment } from "../time";
import { Chart, MARGINS } from "./chart";
import { type Stack, stepsBetween } from "./stack";

const MAX_DEPLOYS = 50;
const LEAST_DRAG_PIXELS = 4;
/** In percent of the width: what a deploy needs to its right to show its version. */
const DEPLOY_ROOM = 10;

export interface Band extends Interval {
  kind: "base" | "new" | "peak" | "span";
  title?: string;
}

interface Props {
  stack: Stack;
  bands: Band[];
  deploys: Deploy[];
  onDeploy(deploy: Deploy): void;
  events: Incident[];
  onEvent(event: Incident): void;
  /** The buttons for a selected range. */
  choices(selected: Interval): ComponentChildren;
}

/** In steps. */
interface Selection {
  start: number;
  end: number;
  done: boolean;
}

function StepDetails({ stack, at }: { stack: Stack; at: number }): JSX.Element {
  return (
    <>
      <div class="faint">{intervalText(stepsBetween(stack, at, at))}</div>
      <table>
        <tbody>
          {stack.layers.map(({ name, colour, values }) => (
            <tr key={name}>
              <th>
                <i class="swatch" style={{ background: colour }} /> {name}
              </th>
              <td>
                <b>{values[at] ? stack.format(values[at]) : "–"}</b>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

export function Plot(props: Props): JSX.Element {
  const { stack, bands, deploys, onDeploy, events, onEvent, choices } = props;
  const { range, step, steps } = stack;
  const area = useRef<HTMLDivElement>(null);
  const dragFrom = useRef<number>();
  const [cursor, setCursor] = useState<number>();
  const [selection, setSelection] = useState<Selection>();
  const root = useRef<HTMLDivElement>(null);
  useDismissal(root, selection !== undefined, () => setSelection(undefined));
  useLayoutEffect(() => {
    setCursor(undefined);
    setSelection(undefined);
  }, [range.from, range.to, step]);
  // The focus may be on one of the selection's buttons, which go with it.
  const dropSelection = (): void => {
    setSelection(undefined);
    area.current?.focus({ preventScroll: true });
  };

  const offset = (time: number): number =>
    Math.min(Math.max((100 * (time - range.from)) / (range.to - range.from), 0), 100);
  const across = ({ from, to }: Interval): JSX.CSSProperties => ({
    left: `${offset(from)}%`,
    width: `${offset(to) - offset(from)}%`,
  });
  const clamp = (at: number): number => Math.min(Math.max(Math.floor(at), 0), steps - 1);
  const stepAt = (x: number): number => {
    const { left, width } = area.current!.getBoundingClientRect();
    return clamp((((x - left) / width) * (range.to - range.from)) / step);
  };
  const anchor = (at: number): { x: number; y: number } => {
    const { left, width, bottom } = area.current!.getBoundingClientRect();
    return { x: left + (width * offset(range.from + at * step)) / 100, y: bottom };
  };

  const onPointerMove = ({ clientX }: PointerEvent): void => {
    setCursor(stepAt(clientX));
    const from = dragFrom.current;
    if (from === undefined || Math.abs(clientX - from) < LEAST_DRAG_PIXELS) return;
    setSelection({ start: stepAt(from), end: stepAt(clientX), done: false });
  };
  const endDrag = (): void => {
    dragFrom.current = undefined;
    setSelection((dragged) => dragged && { ...dragged, done: true });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const move = ["ArrowLeft", "", "ArrowRight"].indexOf(event.key) - 1;
    if (move < -1 || event.altKey || event.metaKey) return;
    event.preventDefault();
    const from = cursor ?? steps - 1;
    const end = clamp(from + move * (event.ctrlKey ? 10 : 1));
    setCursor(end);
    setSelection(event.shiftKey ? { start: selection?.start ?? from, end, done: true } : undefined);
  };

  const selected = selection && stepsBetween(stack, selection.start, selection.end);
  const marks = deploys
    .slice(-MAX_DEPLOYS)
    .map((deploy) => ({ deploy, at: offset(Date.parse(deploy.time)) }));
  return (
    <div
      class="plot"
      ref={root}
      onKeyDown={({ key }) => key === "Escape" && selection && dropSelection()}
    >
      <Chart stack={stack} />
      <div class="overlay" style={MARGINS}>
        {bands
          .filter(({ from, to }) => to >= range.from && from <= range.to)
          .map((band) => (
            <div key={`${band.kind}${band.from}`} class={`band ${band.kind}`} style={across(band)}>
              {band.title && <span>{band.title}</span>}
            </div>
          ))}
        {cursor !== undefined && (
          <div class="band cursor" style={across(stepsBetween(stack, cursor, cursor))} />
        )}
        {selected && <div class="band selected" style={across(selected)} />}
        <div
          class="area"
          ref={area}
          tabIndex={0}
          role="application"
          aria-label="Timeline"
          aria-description="Arrows move; with Shift they select a range."
          onPointerDown={(event) => {
            if (event.button !== 0) return;
            event.currentTarget.setPointerCapture(event.pointerId);
            dragFrom.current = event.clientX;
            setSelection(undefined);
          }}
          onPointerMove={onPointerMove}
          onPointerUp={endDrag}
          onPointerCancel={endDrag}
          onPointerLeave={() => setCursor(undefined)}
          onBlur={() => setCursor(undefined)}
          onKeyDown={onKeyDown}
        />
        {selected && selection.done && (
          <div
            class="popover choices"
            role="group"
            aria-label="Selected range"
            style={{
              left: `clamp(170px, ${offset((selected.from + selected.to) / 2)}%, 100% - 170px)`,
            }}
          >
            <span class="faint">{intervalText(selected)}</span>
            <div class="row" onClick={dropSelection}>
              {choices(selected)}
            </div>
          </div>
        )}
        {events.map((event) => (
          <div
            key={keyOf(event)}
            class={`incident ${event.kind}`}
            style={across({
              from: Date.parse(event.time),
              to: Date.parse(event.until ?? event.time),
            })}
          >
            <button
              aria-label={KINDS[event.kind]}
              title={printable(event.summary)}
              onClick={() => onEvent(event)}
            />
          </div>
        ))}
        {marks.map(({ deploy, at }, index) => {
          const versions = printable(`${deploy.previous_version} → ${deploy.version}`);
          const roomy = (marks[index + 1]?.at ?? Infinity) - at > DEPLOY_ROOM;
          return (
            <div
              key={deploy.time + deploy.version}
              class={`deploy ${at > 100 - DEPLOY_ROOM ? "late" : ""}`}
              style={{ left: `${at}%` }}
            >
              <button
                class="clip"
                aria-label={`Deploy ${versions}`}
                title={`Deploy ${versions} at ${moment(Date.parse(deploy.time))}. Click to compare.`}
                onClick={() => onDeploy(deploy)}
              >
                {roomy ? `▲ ${printable(deploy.version)}` : "▲"}
              </button>
            </div>
          );
        })}
      </div>
      <div aria-live="polite">
        {cursor !== undefined && cursor < steps && !selection && (
          <Tooltip {...anchor(cursor)}>
            <StepDetails stack={stack} at={cursor} />
          </Tooltip>
        )}
      </div>
    </div>
  );
}
