// What the page shows. The URL is its only store, so links and Back need nothing more.

import { useCallback, useEffect, useRef, useState } from "preact/hooks";

import { queryString } from "./api/client";

const SINGLES = [
  "project",
  "service",
  "all",
  "type",
  "time_range",
  "from",
  "to",
  "around",
  "window",
  "peak",
  "exact",
  "trace",
  "span",
  "moments",
  "event",
  "split",
  "hide_idle",
  "frames",
  "own",
  "by",
  "group_by",
  "compare",
  "base",
  "new",
  "layout",
  "search",
  "function",
  "zoom",
  "fold",
  "table",
  "sort",
] as const;
const LISTS = ["label", "base_label", "new_label", "hide", "unfold"] as const;

/** An empty value is left out of the URL. */
export type View = Record<(typeof SINGLES)[number], string> &
  Record<(typeof LISTS)[number], string[]>;

/** "replace" adds no step to the browser's history. */
export type Go = (change: Partial<View>, how?: "replace") => void;

export interface Navigation {
  view: View;
  go: Go;
}

/** The API's value for a label that is absent. */
export const ABSENT = '""';

export const NO_TIME = { time_range: "", from: "", to: "", around: "", window: "", exact: "" };
export const NO_COMPARISON = { compare: "", base: "", new: "", base_label: [], new_label: [] };

/** Without all that belongs to one service. */
export const NO_CHOICE = {
  ...NO_COMPARISON,
  project: "",
  service: "",
  all: "",
  label: [],
  hide: [],
  own: "",
  group_by: "",
  split: "",
  exact: "",
  trace: "",
  span: "",
  event: "",
  function: "",
  zoom: "",
  unfold: [],
};

export type Frames = "own" | "language" | "all";

/** Unlike the API, the page leaves out an interpreter's frames unless it is told otherwise. */
export const framesOf = ({ frames }: View): Frames =>
  frames === "own" || frames === "all" ? frames : "language";

export const isComparing = (view: View): boolean =>
  Boolean(view.compare || view.base || view.new || view.base_label.length || view.new_label.length);

/** A side is FROM..TO or KEY=VALUE. */
export const isRange = (side: string): boolean => side.includes("..") && !side.includes("=");

export function splitLabel(label: string): [string, string] {
  const key = label.split("=", 1)[0] ?? "";
  return [key, label.slice(key.length + 1)];
}

/** A later value of a key replaces an earlier one. */
export const mergeLabels = (labels: string[]): string[] =>
  [...new Map(labels.map(splitLabel))].map((pair) => pair.join("="));

/** A new time ends a comparison that has times of its own. */
export function atTime(view: View, time: Partial<View>): Partial<View> {
  const timed = view.compare === "deploy" || isRange(view.new);
  return { ...NO_TIME, ...(timed ? NO_COMPARISON : {}), ...time };
}

function parse(query: string): View {
  const given = new URLSearchParams(query);
  return Object.fromEntries([
    ...SINGLES.map((name) => [name, given.get(name) ?? ""]),
    ...LISTS.map((name) => [name, given.getAll(name).filter(Boolean)]),
  ]) as View;
}

/** A saved file keeps its view in the fragment, since it has no server to ask. */
export function useView(part: "search" | "hash"): Navigation {
  const [view, setView] = useState(() => parse(location[part].slice(1)));
  const current = useRef(view);
  useEffect(() => {
    const restore = (): void => setView((current.current = parse(location[part].slice(1))));
    addEventListener("popstate", restore);
    return () => removeEventListener("popstate", restore);
  }, [part]);
  const go = useCallback<Go>(
    (change, how) => {
      const next = { ...current.current, ...change };
      if (queryString(next) === queryString(current.current)) return;
      setView((current.current = next));
      const url = new URL(location.href);
      url[part] = queryString(next);
      try {
        history[how ? "replaceState" : "pushState"](null, "", url);
      } catch {
        // Safari limits how often, and a sandboxed frame forbids it. The view still changes.
      }
    },
    [part],
  );
  return { view, go };
}
