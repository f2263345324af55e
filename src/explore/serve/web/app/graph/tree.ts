// The tree of calls. Nothing here recurses, since a stack may be 65,536 frames deep.

import {
  type Answer,
  type Comparison,
  type Frame,
  isDiff,
  isOwn,
  type Metadata,
  type Place,
} from "../api/types";

export interface Call {
  frame: Frame;
  place?: Place;
  parent?: Call;
  /** The heaviest first. */
  children: Call[];
  /** A hash of the names from the root, so that a link finds it in newer data too. */
  id: number;
  /** In a comparison, of the new side. */
  self: number;
  total: number;
  baseSelf: number;
  baseTotal: number;
  /** Its share of the whole, from 0 to 1. In a comparison, the mean of both. */
  weight: number;
  /** It is the program's own, or has such a call below it. */
  leadsToOwn: boolean;
}

export interface Tree {
  root: Call;
  /** Each after its parent. */
  calls: Call[];
}

/** What a tree's values are shares of. */
export interface Totals {
  next: Metadata;
  base?: Metadata;
  comparison?: Comparison;
  functions: number;
}

export function totalsOf(answer: Answer): Totals {
  if (!isDiff(answer)) return { next: answer.metadata, functions: answer.top.length };
  const { base, new: next } = answer.metadata;
  return { next, base, comparison: answer.metadata, functions: answer.changes.length };
}

/** FNV-1a. */
export function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let at = 0; at < text.length; at++)
    value = Math.imul(value ^ text.charCodeAt(at), 0x1000193);
  return value >>> 0;
}

export function addCall(calls: Call[], frame: Frame, parent?: Call, key = hash(frame.name)): Call {
  const above = parent?.id ?? 0;
  const call: Call = {
    frame,
    place: undefined,
    parent,
    children: [],
    id: Math.imul((above << 13) ^ (above >>> 19) ^ key, 0x9e3779b1) >>> 0,
    self: 0,
    total: 0,
    baseSelf: 0,
    baseTotal: 0,
    weight: 0,
    leadsToOwn: false,
  };
  if (isOwn(frame)) {
    for (let at: Call | undefined = call; at && !at.leadsToOwn; at = at.parent)
      at.leadsToOwn = true;
  }
  parent?.children.push(call);
  calls.push(call);
  return call;
}

export function buildTree(answer: Answer): Tree {
  const { frames, nodes, locations, node_locations } = answer.flamegraph;
  const { next, base } = totalsOf(answer);
  const keys = frames.map((frame) => hash(frame.name));
  const calls: Call[] = [];
  const path: Call[] = [];
  nodes.forEach((node, at) => {
    const [depth = 0, frame = 0] = node;
    const call = addCall(calls, frames[frame]!, depth ? path[depth - 1] : undefined, keys[frame]);
    path[depth] = call;
    if (node_locations[at]) call.place = locations[node_locations[at]];
    call.self = node.at(-2)!;
    call.total = node.at(-1)!;
    call.weight = call.total / next.total;
    if (!base) return;
    call.baseSelf = node[2]!;
    call.baseTotal = node[3]!;
    call.weight = (call.weight + call.baseTotal / base.total) / 2;
  });
  return { root: calls[0]!, calls };
}

/** From the root to `call`. */
export function pathTo(call: Call): Call[] {
  const path: Call[] = [];
  for (let at: Call | undefined = call; at; at = at.parent) path.push(at);
  return path.reverse();
}

/** The value of `zoom` in a URL. */
export const zoomKey = (call?: Call): string => (call?.parent ? call.id.toString(36) : "");

export function findZoom(tree: Tree, key: string): Call | undefined {
  const id = parseInt(key, 36);
  return key ? tree.calls.find((call) => call.id === id) : undefined;
}

/** The calls that match and have no match above them, so that no sample counts twice. */
export function outermost(tree: Tree, matches: (frame: Frame) => boolean): Call[] {
  const found: Call[] = [];
  const waiting = [...tree.root.children];
  for (let call; (call = waiting.pop());) {
    if (matches(call.frame)) found.push(call);
    else for (const child of call.children) waiting.push(child);
  }
  return found;
}
