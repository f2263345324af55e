// Search is for plain text, so that any name can be pasted and no link can stall the page.

import type { Frame } from "../api/types";
import { type Call, outermost, type Tree } from "./tree";

/** A bar at either end, after a backslash or in a C++ operator's name is itself looked for. */
const SEPARATOR = /(?<=.)(?<!\\|\boperator\|?)\|(?=.)/;

/** The alternatives, in lower case. Text that is found in a name as it stands is only one. */
function termsOf(search: string, frames: Frame[]): string[] {
  const text = search.trim().toLowerCase();
  if (text.includes("|") && frames.some(({ name }) => name.toLowerCase().includes(text)))
    return [text];
  return text
    .split(SEPARATOR)
    .map((term) => term.trim().replaceAll("\\|", "|"))
    .filter(Boolean);
}

/** Absent if there is nothing to look for. */
export function matcher(search: string, frames: Frame[]): ((name: string) => boolean) | undefined {
  const terms = termsOf(search, frames);
  if (terms.length === 0) return;
  return (name) => {
    const lower = name.toLowerCase();
    return terms.some((term) => lower.includes(term));
  };
}

export interface Matches {
  frames: Set<Frame>;
  /** The calls that match or have a match below them. */
  leading: Set<Call>;
  total: number;
  baseTotal: number;
}

export function findMatches(tree: Tree, all: Frame[], search: string): Matches | undefined {
  const matches = matcher(search, all);
  if (!matches) return;
  // The first frame is the root, which is no function.
  const frames = new Set(all.filter((frame, at) => at > 0 && matches(frame.name)));
  const result: Matches = { frames, leading: new Set(), total: 0, baseTotal: 0 };
  for (const call of tree.calls) {
    if (!frames.has(call.frame)) continue;
    for (let at: Call | undefined = call; at && !result.leading.has(at); at = at.parent) {
      result.leading.add(at);
    }
  }
  for (const call of outermost(tree, (frame) => frames.has(frame))) {
    result.total += call.total;
    result.baseTotal += call.baseTotal;
  }
  return result;
}

// The API's `hide` takes RE2 patterns.
const quote = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export const namePattern = (name: string): string => `^${quote(name)}$`;

export const searchPattern = (search: string, frames: Frame[]): string =>
  `(?i)${termsOf(search, frames).map(quote).join("|")}`;

const unquote = (text: string): string => text.replace(/\\(.)/g, "$1");

/** What the user typed or chose, if the page made the pattern. */
export function patternText(pattern: string): string {
  const body = pattern.replace(/^\^(.*)\$$|^\(\?i\)(.*)$/s, "$1$2");
  const isPlain = body.split(/(?<!\\)\|/).every((part) => quote(unquote(part)) === part);
  return isPlain ? unquote(body) : pattern;
}
