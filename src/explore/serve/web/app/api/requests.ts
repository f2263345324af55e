// From a view to the API's parameters, and from an answer back to a view with fixed times.

import {
  framesOf,
  isComparing,
  isRange,
  mergeLabels,
  NO_TIME,
  splitLabel,
  type View,
} from "../view";
import type { Params } from "./client";
import { type Answer, type Diff, isDiff, type Metadata, metadataOf } from "./types";

/** For more, the server would hold every stack of a long range, and not know a row's service. */
export const MAX_NODES = 65_536;
export const MAX_ROWS = 20_000;

export function timeParams(view: View): Params {
  if (view.around) return { around: view.around, window: view.window };
  return { time_range: view.time_range, from: view.from, to: view.to };
}

export function selection(view: View): Params {
  const { project, service, type, label } = view;
  return { project, service, type, label, ...timeParams(view) };
}

/** With the request, if one is chosen. */
export const sampleSelection = (view: View): Params => ({
  ...selection(view),
  trace: view.trace,
  span: view.span,
});

/** A moment narrows the profile alone, so that the charts that it was chosen on stay. */
function momentParams(view: View): Params {
  const [from, to] = view.exact.split("..");
  return from && to && !isComparing(view) ? { ...NO_TIME, from, to, exact: "true", peak: "" } : {};
}

export function momentsParams(view: View): Params {
  const { hide, hide_idle, own } = stackParams(view);
  return { ...sampleSelection(view), hide, hide_idle, own };
}

function stackParams(view: View): Params {
  return {
    hide: view.hide.map((pattern) => `(?:${pattern})`).join("|"),
    hide_idle: view.hide_idle,
    frames: framesOf(view),
    own: view.own,
    peak: view.compare === "surrounding" ? "" : view.peak,
  };
}

/** A pod or version of this service is none of another's, so labels then narrow one side. */
const withSideLabels = (view: View): View =>
  view.compare === "service"
    ? { ...view, label: [], new_label: mergeLabels([...view.label, ...view.new_label]) }
    : view;

export function answerParams(given: View): Params {
  const view = withSideLabels(given);
  const params: Params = {
    ...sampleSelection(view),
    ...stackParams(view),
    ...momentParams(view),
    top: String(MAX_ROWS),
    max_nodes: String(MAX_NODES),
    locations: "true",
  };
  if (!isComparing(view)) return params;
  const { base, base_label, new_label } = view;
  params.by = view.by;
  if (view.compare === "deploy") {
    // A range that ends now does not limit how far back the last deploy may be.
    const time = view.from || view.to ? { around: "" } : NO_TIME;
    return { ...params, ...time, window: view.window, last_deploy: "true", base_label, new_label };
  }
  const surrounding = view.compare === "surrounding" ? "true" : "";
  return { ...params, base, new: view.new, base_label, new_label, surrounding };
}

const bounds = ({ from, to }: Metadata): { from: string; to: string } => ({
  from: from ?? "",
  to: to ?? "",
});

const rangeText = (side: Metadata): string => `${side.from}..${side.to}`;

function sideLabels(view: View, diff: Diff, side: "base" | "new"): string[] {
  const { deploy } = diff.metadata;
  const version = deploy && (side === "base" ? deploy.previous_version : deploy.version);
  return mergeLabels([
    ...(version ? [`version=${version}`] : []),
    ...(view[side].includes("=") ? [view[side]] : []),
    ...view[`${side}_label`],
  ]);
}

/** The view that shows the same samples at any later time. `shown` is the timeline's range. */
export function fixedView(view: View, answer: Answer, shown?: Metadata): View {
  const fixed = { ...view, ...NO_TIME, ...bounds(metadataOf(answer)), frames: framesOf(view) };
  if (!isDiff(answer) && view.exact)
    return { ...fixed, ...(shown ? bounds(shown) : NO_TIME), exact: view.exact };
  if (!isDiff(answer)) return fixed;
  const { base, new: next, deploy } = answer.metadata;
  if (view.compare === "surrounding") return { ...fixed, ...bounds(base), new: rangeText(next) };
  if (!deploy && !view.around && !isRange(view.base) && !isRange(view.new)) return fixed;
  return {
    ...fixed,
    ...(shown && bounds(shown)),
    compare: view.compare === "service" ? view.compare : "",
    base: rangeText(base),
    new: rangeText(next),
    base_label: sideLabels(view, answer, "base"),
    new_label: sideLabels(view, answer, "new"),
  };
}

/** For the profile on show, or for one side of a comparison. */
export function downloadParams(given: View, answer: Answer, side: "base" | "new"): Params {
  const view = withSideLabels(given);
  const params = { ...sampleSelection(view), ...stackParams(view), ...NO_TIME };
  if (!isDiff(answer)) return { ...params, ...bounds(answer.metadata), ...momentParams(view) };
  const label = mergeLabels([
    ...(view.service ? [`service_name=${view.service}`] : []),
    ...(view.project ? [`project=${view.project}`] : []),
    ...view.label,
    ...sideLabels(view, answer, side),
  ]).filter((each) => splitLabel(each)[1] !== "");
  return { ...params, ...bounds(answer.metadata[side]), service: "", project: "", label };
}
