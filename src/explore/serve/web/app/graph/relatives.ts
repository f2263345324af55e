// One function's callers and callees, each merged into a tree with that function as its root.

import type { Frame } from "../api/types";
import { addCall, type Call, hash, outermost, type Tree } from "./tree";

class Merger {
  private readonly calls: Call[] = [];
  private readonly children = new Map<Call, Map<Frame, Call>>();
  private readonly heaviest = new Map<Call, number>();
  readonly root: Call;

  /** `kind` keeps the ids of the two trees apart. */
  constructor(frame: Frame, kind: string) {
    this.root = addCall(this.calls, frame, undefined, hash(kind + frame.name));
  }

  child(parent: Call, frame: Frame): Call {
    let known = this.children.get(parent);
    if (!known) this.children.set(parent, (known = new Map<Frame, Call>()));
    let child = known.get(frame);
    if (!child) known.set(frame, (child = addCall(this.calls, frame, parent)));
    return child;
  }

  /** Adds the values of `source`. The place is that of the heaviest `site`. */
  add(merged: Call, source: Call, site: Call): void {
    merged.self += source.self;
    merged.total += source.total;
    merged.baseSelf += source.baseSelf;
    merged.baseTotal += source.baseTotal;
    merged.weight += source.weight;
    if (!site.place || source.weight <= (this.heaviest.get(merged) ?? 0)) return;
    this.heaviest.set(merged, source.weight);
    merged.place = site.place;
  }

  finish(): Tree {
    for (const call of this.calls) call.children.sort((a, b) => b.weight - a.weight);
    return { root: this.root, calls: this.calls };
  }
}

export interface Relatives {
  callers: Tree;
  callees: Tree;
}

export function relativesOf(tree: Tree, name: string): Relatives | undefined {
  const found = outermost(tree, (frame) => frame.name === name);
  if (!found[0]) return;
  const callers = new Merger(found[0].frame, "callers");
  const callees = new Merger(found[0].frame, "callees");
  for (const call of found) {
    let merged = callers.root;
    callers.add(merged, call, call);
    for (let above = call.parent; above?.parent; above = above.parent) {
      merged = callers.child(merged, above.frame);
      callers.add(merged, call, above);
    }
  }
  const waiting = found.map((call): [Call, Call] => [callees.root, call]);
  for (let pair; (pair = waiting.pop());) {
    const [merged, call] = pair;
    callees.add(merged, call, call);
    for (const child of call.children) waiting.push([callees.child(merged, child.frame), child]);
  }
  return { callers: callers.finish(), callees: callees.finish() };
}
