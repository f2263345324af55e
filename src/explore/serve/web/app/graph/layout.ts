// Where each call is drawn. Only what is wide enough to see is visited.

import { hierarchy, type HierarchyRectangularNode, partition } from "d3-hierarchy";

import { isOwn } from "../api/types";
import type { Matches } from "./search";
import { type Call, pathTo, type Tree, zoomKey } from "./tree";

export const ROW_HEIGHT = 20;
const LEAST_WIDTH = 0.5;
const LEAST_FOLDED = 3;
/** A run of frames is folded while its last still has this much of its first. */
const PASSED_ON = 0.98;

export type Measure = "weight" | "total" | "baseTotal";
export type Cell = HierarchyRectangularNode<Call>;

/** Divides the width from 0 to 1. What a call spends itself stays empty below it. */
export function divide(tree: Tree, measure: Measure): Cell {
  const root = hierarchy(tree.root, (call) => call.children);
  root.eachBefore((node) => Object.assign(node, { value: node.data[measure] }));
  return partition<Call>()(root);
}

export interface Box {
  call: Call;
  row: number;
  x: number;
  width: number;
  /** A caller of the zoomed frame. */
  above: boolean;
  /** If not 0, the box stands for this many frames, from `call` on. */
  folded: number;
}

export interface Scene {
  zoom?: Call;
  matches?: Matches;
  fold: boolean;
  /** The key of the first frame in each folded row that was opened. */
  unfolded: Set<string>;
}

/** The frames from `first` that only pass their time on, and the one that they pass it to. */
function runFrom(
  first: Cell,
  path: Set<Call>,
  { zoom, matches }: Scene,
  isShown: (cell: Cell) => boolean,
): Cell[] {
  const isWanted = (cell: Cell): boolean =>
    path.has(cell.data) ||
    Boolean(matches?.leading.has(cell.data)) ||
    (cell.data.leadsToOwn && isShown(cell));
  const run = [first];
  for (let at = first; at.children?.[0]; run.push((at = at.children[0]))) {
    const call = at.data;
    if (at.children[0].data.weight < PASSED_ON * first.data.weight) break;
    if (call === zoom || matches?.frames.has(call.frame)) break;
    if (at !== first && isOwn(call.frame)) break;
    if (at.children.some((child, index) => index > 0 && isWanted(child))) break;
  }
  return run;
}

/** Each box comes before its children, and they from left to right. */
export function place(root: Cell, left: number, width: number, scene: Scene): Box[] {
  const calls = pathTo(scene.zoom ?? root.data);
  const path = new Set(calls);
  let top = root;
  for (const call of calls.slice(1)) top = top.children?.find((each) => each.data === call) ?? top;
  if (top.x1 <= top.x0) return [];
  const scale = width / (top.x1 - top.x0);

  const boxes: Box[] = [];
  const add = (cell: Cell, row: number, folded = 0): void => {
    const above = cell.depth < top.depth;
    const x = above ? left : left + (cell.x0 - top.x0) * scale;
    const size = above ? width : (cell.x1 - cell.x0) * scale;
    boxes.push({ call: cell.data, row, x, width: size, above, folded });
  };
  const isShown = (cell: Cell): boolean => {
    if (cell.depth <= top.depth) return path.has(cell.data);
    return (cell.x1 - cell.x0) * scale >= LEAST_WIDTH;
  };
  // No fold starts at these.
  const plain = new Set([root]);
  const waiting: [Cell, number][] = [[root, 0]];
  for (let next; (next = waiting.pop());) {
    const [cell, row] = next;
    add(cell, row);
    const run = scene.fold && !plain.has(cell) ? runFrom(cell, path, scene, isShown) : [];
    if (run[1] && scene.unfolded.has(zoomKey(run[1].data))) {
      for (const each of run.slice(0, -1)) plain.add(each);
    } else if (run.length >= LEAST_FOLDED + 2) {
      add(run[1]!, row + 1, run.length - 2);
      waiting.push([run.at(-1)!, row + 2]);
      continue;
    }
    for (const child of cell.children?.filter(isShown).reverse() ?? []) {
      waiting.push([child, row + 1]);
    }
  }
  return boxes;
}

/** The box that an arrow key leads to. `rows` is 1 for a row further from the root. */
export function neighbour(boxes: Box[], from: Box, rows: number, across: number): Box | undefined {
  const row = boxes.filter((box) => box.row === from.row + rows);
  if (across) return row[row.indexOf(from) + across];
  // Half of the least width, so that rounding never picks the box beside the right one.
  const slack = LEAST_WIDTH / 2;
  if (rows < 0) return row.filter((box) => box.x <= from.x + slack).at(-1);
  return row.find((box) => box.x >= from.x - slack && box.x < from.x + from.width - slack);
}
