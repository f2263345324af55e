// A grid of time, shaded by load. Dragging over it chooses a moment.

import type { JSX } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";

import { Dark } from "../shell/theme";
import { useSize } from "../shell/use_size";
import { type Interval, preciseClock } from "../time";

export interface Grid {
  start: number;
  /** A cell's milliseconds. */
  step: number;
  cells: number;
  /** Time runs down each column, and then on to the next. */
  rows: number;
  values: [at: number, value: number][];
  /** What is drawn darkest. */
  most: number;
}

interface Props {
  grid: Grid;
  label: string;
  selected?: Interval;
  onSelect(moment: Interval): void;
}

export function Heat({ grid, label, selected, onSelect }: Props): JSX.Element {
  const { start, step, cells, rows } = grid;
  const columns = Math.ceil(cells / rows);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(canvas);
  const dark = useContext(Dark);
  const [drag, setDrag] = useState<[number, number]>();
  const [hover, setHover] = useState(0);
  const between = (ends: number[]): Interval => ({
    from: start + Math.min(...ends) * step,
    to: start + (Math.max(...ends) + 1) * step,
  });
  const { from = 0, to = 0 } = (drag ? between(drag) : selected) ?? {};

  useLayoutEffect(() => {
    const target = canvas.current!;
    const [width, height] = [size.width * devicePixelRatio, size.height * devicePixelRatio];
    [target.width, target.height] = [width, height];
    const pen = target.getContext("2d")!;
    const fill = (at: number, colour: string, strength: number): void => {
      const [left, right] = [0, 1].map((end) =>
        Math.round(((Math.floor(at / rows) + end) * width) / columns),
      ) as [number, number];
      pen.globalAlpha = strength;
      pen.fillStyle = colour;
      pen.fillRect(left, ((at % rows) * height) / rows, Math.max(right - left, 1), height / rows);
    };
    const style = getComputedStyle(target);
    for (const [at, value] of grid.values)
      fill(at, style.getPropertyValue("--grew"), 0.1 + 0.9 * Math.min(value / grid.most, 1));
    const last = Math.min((to - start) / step, cells);
    for (let at = Math.max(Math.floor((from - start) / step), 0); at < last; ++at)
      fill(at, style.getPropertyValue("--accent"), 0.6);
  }, [grid, start, step, cells, rows, columns, size, dark, from, to]);

  const cellAt = ({ clientX, clientY }: PointerEvent): number => {
    const box = canvas.current!.getBoundingClientRect();
    const part = (share: number, parts: number): number =>
      Math.min(Math.max(Math.floor(share * parts), 0), parts - 1);
    const column = part((clientX - box.left) / box.width, columns);
    return Math.min(column * rows + part((clientY - box.top) / box.height, rows), cells - 1);
  };
  return (
    <canvas
      class={rows > 1 ? "heat map" : "heat"}
      ref={canvas}
      role="img"
      aria-label={label}
      title={preciseClock(start + hover * step)}
      onPointerDown={(event) => {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        setDrag([cellAt(event), cellAt(event)]);
      }}
      onPointerMove={(event) =>
        drag ? setDrag([drag[0], cellAt(event)]) : setHover(cellAt(event))
      }
      onPointerUp={() => {
        if (drag) onSelect(between(drag));
        setDrag(undefined);
      }}
      onPointerCancel={() => setDrag(undefined)}
    />
  );
}
