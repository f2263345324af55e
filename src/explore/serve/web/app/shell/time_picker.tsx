import type { JSX } from "preact";

import type { ProjectPlan } from "../api/types";
import {
  type Interval,
  intervalText,
  isoBounds,
  lastText,
  lengthParam,
  lengthText,
  moment,
  parseLength,
  parseTime,
} from "../time";
import { atTime, type Navigation, type View } from "../view";
import { Menu } from "./controls";
import { RangeForm } from "./range_form";

const PRESETS = ["5m", "15m", "1h", "3h", "6h", "24h", "3d", "7d", "30d"].map(parseLength);
const DEFAULT_SECONDS = 900;

const presetText = (seconds: number): string => `Last ${lastText(seconds)}`;

function caption(view: View, retention: number, shown?: Interval): string {
  if (view.around) {
    const time = parseTime(view.around);
    return `Around ${isNaN(time) ? view.around : moment(time)}`;
  }
  if (!view.from && !view.to) {
    const seconds = view.time_range
      ? parseLength(view.time_range)
      : Math.min(DEFAULT_SECONDS, retention);
    return isNaN(seconds) ? `Last ${view.time_range}` : presetText(seconds);
  }
  const given = { from: parseTime(view.from), to: parseTime(view.to) };
  const known = isNaN(given.from + given.to) ? shown : given;
  return known ? intervalText(known) : `${view.from || "…"} – ${view.to || "now"}`;
}

interface Props extends Navigation {
  plan: ProjectPlan;
  shown?: Interval;
  allowed: () => Interval;
}

export function TimePicker({ view, go, plan, shown, allowed }: Props): JSX.Element {
  const retention = plan.retention_seconds ?? 0;
  const presets = [...PRESETS.filter((seconds) => seconds < retention), retention];
  const text = caption(view, retention, shown);
  return (
    <Menu label="Time range" text={text} icon="clock" class="end">
      {(close) => {
        const now = allowed().to;
        const choose = (time: Partial<View>): void => {
          go(atTime(view, time));
          close();
        };
        return (
          <div class="panes">
            <div class="list">
              {presets.map((seconds) => (
                <button
                  key={seconds}
                  aria-pressed={text === presetText(seconds)}
                  onClick={() => choose({ time_range: lengthParam(seconds) })}
                >
                  {presetText(seconds)}
                </button>
              ))}
            </div>
            <div>
              <RangeForm
                initial={shown ?? { from: now - DEFAULT_SECONDS * 1000, to: now }}
                allowed={allowed}
                action="Apply"
                onSubmit={(interval) => choose(isoBounds(interval))}
              />
              <p class="note">
                The {plan.tier} plan keeps {lengthText(retention)}.
              </p>
            </div>
          </div>
        );
      }}
    </Menu>
  );
}
