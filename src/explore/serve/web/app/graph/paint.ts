// Draws boxes on a canvas that is only as tall as what is scrolled into view.

import { type Frame, isOwn } from "../api/types";
import { printable } from "../format";
import { changeOf, type Palette } from "./colours";
import { type Box, ROW_HEIGHT } from "./layout";
import type { Matches } from "./search";
import type { Totals } from "./tree";

const TEXT_INSET = 5;
const LEAST_TEXT_WIDTH = 28;

export interface Look {
  palette: Palette;
  totals: Totals;
}

type Marked = Look & { matches?: Matches };

const SCRIPT = / \((?!.* \().*\)$/;

/** By a frame's kind, the part of its name that says where it is. */
const SHORTENINGS = new Map([
  ["python", SCRIPT],
  ["javascript", SCRIPT],
  ["php", SCRIPT],
  ["ruby", SCRIPT],
  ["perl", SCRIPT],
  ["generated", SCRIPT],
  ["java", /^([a-z]\w*\.)+(?=[A-Z])/],
  ["go", /^([\w.~-]+\/)+/],
]);

/** Without the package or file that its colour already stands for. */
export function shortName({ name, kind, package: owner }: Frame): string {
  const shortening = SHORTENINGS.get(kind);
  const rest = owner && name.startsWith(owner) ? name.slice(owner.length) : "";
  if (shortening !== SCRIPT && /^(\.|::)./.test(rest)) return rest.replace(/^(\.|::)/, "");
  return shortening ? name.replace(shortening, "") : name;
}

function fit(context: CanvasRenderingContext2D, frame: Frame, width: number): string {
  let text = printable(frame.name.slice(0, 400));
  if (context.measureText(text).width <= width) return text;
  text = printable(shortName(frame).slice(0, 400));
  const needed = context.measureText(text).width;
  if (needed <= width) return text;
  const letters = [...text];
  return `${letters.slice(0, Math.max(Math.floor((letters.length * width) / needed) - 2, 1)).join("")}…`;
}

function coloursOf(box: Box, { palette, totals, matches }: Marked): [fill: string, text: string] {
  const { call } = box;
  if (!box.folded && matches?.frames.has(call.frame)) return [palette.match, palette.matchText];
  // A fold must not hide a change.
  const change = box.above || matches ? 0 : changeOf(call, totals);
  if (change) return [palette.ofChange(change), palette.text];
  if (box.folded || box.above) return [palette.faded, palette.faintText];
  // So that a match too narrow to draw can still be followed down.
  if (matches?.leading.has(call)) return [palette.neutral, palette.text];
  if (matches) return [palette.faded, palette.faintText];
  const own = isOwn(call.frame);
  if (totals.base) return [own ? palette.ownNeutral : palette.neutral, palette.text];
  if (own) return [palette.ofOwn(call.frame), palette.ownText];
  return [palette.ofPackage(call.frame.package), palette.text];
}

/** `topOf` gives a row's place on the canvas. */
export function paint(
  canvas: HTMLCanvasElement,
  size: { width: number; height: number },
  boxes: Box[],
  topOf: (row: number) => number,
  look: Marked,
): void {
  const context = canvas.getContext("2d");
  if (!context) return;
  canvas.width = Math.round(size.width * devicePixelRatio);
  canvas.height = Math.round(size.height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  const snap = (x: number): number => Math.round(x * devicePixelRatio) / devicePixelRatio;
  // By colour, since setting one costs more than filling a narrow box.
  const fills = new Map<string, [x: number, y: number, width: number][]>();
  const labels: [box: Box, ink: string, y: number][] = [];
  for (const box of boxes) {
    const y = topOf(box.row);
    const x = snap(box.x);
    const width = snap(box.x + box.width) - x;
    if (y <= -ROW_HEIGHT || y >= size.height || width === 0) continue;
    const [fill, ink] = coloursOf(box, look);
    if (!fills.has(fill)) fills.set(fill, []);
    fills.get(fill)!.push([x, y, width > 2 ? width - 1 : width]);
    if (width >= LEAST_TEXT_WIDTH) labels.push([box, ink, y]);
  }
  for (const [fill, places] of fills) {
    context.fillStyle = fill;
    for (const [x, y, width] of places) context.fillRect(x, y, width, ROW_HEIGHT - 1);
  }
  const font = `12px ${getComputedStyle(canvas).fontFamily}`;
  for (const [box, ink, y] of labels) {
    // Bold tells own code where colour stands for a change or a match.
    context.font = isOwn(box.call.frame) ? `600 ${font}` : font;
    const room = box.width - 2 * TEXT_INSET;
    const frame = box.folded ? { name: `⋯ ${box.folded} frames`, kind: "marker" } : box.call.frame;
    context.fillStyle = ink;
    context.fillText(fit(context, frame, room), snap(box.x) + TEXT_INSET, y + ROW_HEIGHT / 2, room);
  }
}
