// A timeline's sparse series as layers on one grid of steps.

import type { Series, Timeline } from "../api/types";
import { bareLoad, printable } from "../format";
import { type Interval, intervalOf } from "../time";

const COLOURS = ["#5b8def", "#2fb39a", "#a07be8", "#e3b341", "#e07ab1", "#55b8dd", "#8fbf4d"];
const OTHERS = "#98a1b0";

export interface Layer {
  name: string;
  /** KEY=VALUE, if the layer is one value of a label. */
  label?: string;
  colour: string;
  /** The load over the whole range. */
  overall: number;
  values: number[];
}

export interface Stack {
  range: Interval;
  step: number;
  steps: number;
  layers: Layer[];
  /** Of the loads, such as cores or bytes/s. */
  unit: string;
  format: (value: number) => string;
}

export function stackOf(timeline: Timeline): Stack {
  const { metadata, series, group_by: key } = timeline;
  const range = intervalOf(metadata) ?? { from: 0, to: 1 };
  const step = timeline.step_seconds * 1000;
  const steps = Math.ceil((range.to - range.from) / step);
  const sum = (members: Series[]): Pick<Layer, "values" | "overall"> => {
    const values = new Array<number>(steps).fill(0);
    for (const point of members.flatMap((each) => each.points)) {
      const at = Math.round((Date.parse(point.time) - range.from) / step);
      if (at < steps) values[at]! += point.load ?? 0;
    }
    return { values, overall: members.reduce((all, each) => all + (each.load ?? 0), 0) };
  };
  const layers = series.slice(0, COLOURS.length).map((each, at): Layer => ({
    name: each.name === null ? `no ${key}` : printable(each.name),
    label: each.name === null ? undefined : `${key}=${each.name}`,
    colour: COLOURS[at]!,
    ...sum([each]),
  }));
  const rest = series.slice(COLOURS.length);
  if (rest.length > 0) layers.push({ name: "others", colour: OTHERS, ...sum(rest) });
  const unit = metadata.load_unit;
  return { range, step, steps, layers, unit, format: (value) => bareLoad(value, unit) };
}

/** From the start of one step to the end of another, in either order. */
export function stepsBetween({ range, step }: Stack, a: number, b: number): Interval {
  const start = (at: number): number => Math.min(range.from + at * step, range.to);
  return { from: start(Math.min(a, b)), to: start(Math.max(a, b) + 1) };
}
