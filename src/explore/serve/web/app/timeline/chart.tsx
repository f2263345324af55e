// The axes and stacked areas. What can be clicked or dragged lies over it, in plot.tsx.

import "uplot/dist/uPlot.min.css";

import type { JSX } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

import { amount, figure } from "../format";
import { Dark } from "../shell/theme";
import { useSize } from "../shell/use_size";
import { clock, day } from "../time";
import type { Stack } from "./stack";

/** Around the plotted area, in pixels. */
export const MARGINS = { top: 24, right: 4, bottom: 24, left: 60 };

/** So that ticks are whole KiB or MiB. */
const BYTE_STEPS = Array.from({ length: 60 }, (_, power) => 2 ** (power - 6));

/** Each layer on top of the ones before, the highest first, so that the lower ones paint over it. */
function columns({ range, step, steps, layers }: Stack): uPlot.AlignedData {
  const times = Array.from({ length: steps + 1 }, (_, at) => range.from + at * step);
  let below = new Array<number>(steps + 1).fill(0);
  const tops = layers.map(
    ({ values }) => (below = below.map((value, at) => value + values[Math.min(at, steps - 1)]!)),
  );
  return [times, ...tops.reverse()];
}

function options(
  stack: Stack,
  dark: boolean,
  font: string,
): Omit<uPlot.Options, "width" | "height"> {
  const axis: uPlot.Axis = { stroke: dark ? "#9aa4b4" : "#616b7c", font, ticks: { show: false } };
  const tick = (time: number): string => (clock(time) === "00:00" ? day(time) : clock(time));
  const inBytes = stack.unit.startsWith("bytes");
  return {
    ms: 1,
    padding: [MARGINS.top, MARGINS.right, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { range: [stack.range.from, stack.range.to] },
      y: { range: (_plot, _least, most) => [0, most * 1.08 || 1] },
    },
    axes: [
      {
        ...axis,
        size: MARGINS.bottom,
        space: 90,
        grid: { show: false },
        // A label at the very end would be cut off.
        values: (plot, times) =>
          times.map((time) =>
            plot.valToPos(time, "x") < plot.width - MARGINS.left - 28 ? tick(time) : "",
          ),
      },
      {
        ...axis,
        size: MARGINS.left,
        space: 24,
        grid: { stroke: dark ? "#2a303a" : "#e8ebef", width: 1 },
        ...(inBytes && { incrs: BYTE_STEPS }),
        values: (_plot, values) =>
          values.map((each) => (inBytes ? amount(each, "bytes") : figure(each))),
      },
    ],
    series: [
      {},
      ...[...stack.layers].reverse().map(({ colour }) => ({
        fill: colour,
        width: 0,
        points: { show: false },
        paths: uPlot.paths.stepped!({ align: 1 }),
      })),
    ],
  };
}

export function Chart({ stack }: { stack: Stack }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const size = useSize(host);
  const dark = useContext(Dark);
  useLayoutEffect(() => {
    if (!host.current || size.width === 0) return;
    const font = `11px ${getComputedStyle(host.current).fontFamily}`;
    const plot = new uPlot(
      { ...options(stack, dark, font), ...size },
      columns(stack),
      host.current,
    );
    return () => plot.destroy();
  }, [stack, dark, size]);
  return <div class="chart" ref={host} />;
}
