// The parts of the API's answers that the page reads. openapi.json describes them all.

export interface Span {
  from: string;
  to: string;
}

export interface Metadata {
  service: string | null;
  type: string;
  unit: string;
  from: string | null;
  to: string | null;
  total: number;
  unfiltered_total: number;
  load: number | null;
  load_unit: string;
  load_seconds: number | null;
  level: boolean;
  samples: number | null;
  sampled_from: string | null;
  sampled_to: string | null;
  peak: { percent: number; intervals: Span[] } | null;
  has_interpreter: boolean;
  warnings: string[];
}

export interface Place {
  file?: string;
  line?: number;
}

/** Markers and processes have no origin. */
export interface Named {
  name: string;
  origin?: "own" | "library" | "standard" | "interpreter" | "kernel";
  /** In an answer for several. */
  service?: string;
}

export const isOwn = ({ origin }: Named): boolean => origin === "own";

export interface Frame extends Named {
  kind: string;
  package?: string;
}

export interface Graph {
  frames: Frame[];
  nodes: number[][];
  pruned: boolean;
  locations: Place[];
  node_locations: number[];
}

export interface HotLine extends Place {
  self: number;
  total: number;
}

export interface TopRow extends Named {
  self: number;
  total: number;
  self_percent: number;
  total_percent: number;
  lines: HotLine[];
}

/** An own function with the libraries that it calls, or the stacks that have none. */
export interface Caller extends Named, Place {
  value: number;
  percent: number;
  lines?: HotLine[];
}

export interface Profile {
  metadata: Metadata;
  top: TopRow[];
  callers: Caller[];
  flamegraph: Graph;
}

export interface Change extends Named {
  base_percent: number;
  new_percent: number;
  base_load: number | null;
  new_load: number | null;
  base_total_load: number | null;
  new_total_load: number | null;
  change: number;
  within_noise: boolean;
  base_total: number;
  new_total: number;
  base_total_percent: number;
  new_total_percent: number;
  total_change: number;
  total_within_noise: boolean;
  base_lines: HotLine[];
  new_lines: HotLine[];
}

export interface Deploy {
  time: string;
  version: string;
  previous_version: string;
}

export interface Side extends Metadata {
  title: string | null;
  instances: number;
  load_per_instance: number | null;
}

export interface Comparison {
  by: "share" | "cores" | "amount";
  load_unit: string;
  base: Side;
  new: Side;
  deploy: Deploy | null;
}

export interface CallerChange extends Named, Place {
  base_load: number | null;
  new_load: number | null;
  change: number;
  within_noise: boolean;
}

export interface Finding extends Named, Place {
  trend: "grew" | "new" | "shrank" | "gone";
  was?: string;
  callee?: string;
  base_percent: number;
  new_percent: number;
  base_load: number | null;
  new_load: number | null;
}

export interface Verdict {
  outcome: "regressed" | "improved" | "unchanged" | "undecided";
  headline: string;
  notes: string[];
  findings: Finding[];
}

export interface Diff {
  metadata: Comparison;
  verdict: Verdict;
  renamed: { base: string; new: string }[];
  changes: Change[];
  callers: CallerChange[];
  flamegraph: Graph;
}

export type Answer = Profile | Diff;

export const isDiff = (answer: Answer): answer is Diff => "changes" in answer;

/** Of a profile, or of a comparison's new side. */
export const metadataOf = (answer: Answer): Metadata =>
  isDiff(answer) ? answer.metadata.new : answer.metadata;

export const sidesOf = (answer: Answer): Metadata[] =>
  isDiff(answer) ? [answer.metadata.base, answer.metadata.new] : [answer.metadata];

export interface Series {
  name: string | null;
  rest: boolean;
  total: number;
  load: number | null;
  points: { time: string; value: number; load: number | null }[];
}

export interface Timeline {
  metadata: Metadata;
  group_by: string;
  step_seconds: number;
  series: Series[];
  deploys: Deploy[];
}

/** A profile's has a total, and a comparison's has two. */
export interface Group {
  value: string | null;
  percent?: number;
  load?: number | null;
  base_total_percent?: number;
  new_total_percent?: number;
  base_total_load?: number | null;
  new_total_load?: number | null;
  total_change?: number;
  total_within_noise?: boolean;
}

export interface Groups {
  metadata: { load_unit: string };
  group_by: string;
  groups: Group[];
}

export interface Episode extends Span {
  milliseconds: number;
  function: Named & Place;
  times: number;
  thread: string | null;
  endpoint: string | null;
  trace_id: string | null;
}

export interface Moments {
  metadata: Metadata;
  start: string;
  heat_milliseconds: number;
  heat: [at: number, value: number][];
  step_milliseconds: number;
  threads: { name: string | null; steps: [at: number, value: number][] }[];
  bursts: Episode[];
  waits: Episode[] | null;
  waits_type: string | null;
}

export interface Incident {
  kind: "deploy" | "crash" | "oom_kill" | "throttling" | "not_collected";
  time: string;
  until: string | null;
  service: string | null;
  summary: string;
  instance?: string;
  pid?: number;
  thread?: string;
  trace_id?: string;
  stack?: (Named & Place)[];
  causes_title?: string;
  causes?: (Named & Place & { percent: number })[];
}

export interface Service {
  name: string | null;
  project: string | null;
  total: number;
  load: number | null;
  load_seconds: number | null;
  instances: number;
  versions: string[];
  types: string[];
}

export interface Services {
  metadata: Metadata;
  services: Service[];
  /** The list is of several answers, so the metadata's figures are only of one project. */
  merged?: boolean;
}

export interface Catalog {
  labels: { name: string; values: string[] }[];
  types: string[];
}

export interface ProjectPlan {
  project: string | null;
  tier: string | null;
  retention_seconds: number | null;
}

export interface Plan extends ProjectPlan {
  source: "pyroscope" | "history" | "file";
  now: string;
  all_projects: boolean;
  projects: ProjectPlan[];
}
