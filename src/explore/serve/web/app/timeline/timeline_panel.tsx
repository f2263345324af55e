import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { type Answer, type Deploy, type Incident, isDiff, type Timeline } from "../api/types";
import type { Query } from "../api/use_query";
import { loadName } from "../format";
import { keyOf } from "../incidents/events_panel";
import { typeName } from "../kinds";
import { Segments, Select } from "../shell/controls";
import {
  type Interval,
  intervalOf,
  isoBounds,
  isoRange,
  lastingStart,
  parseRange,
  parseTime,
} from "../time";
import { atTime, mergeLabels, type Navigation, NO_COMPARISON, NO_TIME, type View } from "../view";
import { sentence } from "../wording";
import { type Band, Plot } from "./plot";
import { stackOf } from "./stack";

const DEPLOY_WINDOW = 30 * 60_000;

interface Props extends Navigation {
  query: Query<Timeline>;
  answer?: Answer;
  events: Incident[];
  groupBy: string;
  labelKeys: string[];
  /** What the plan lets a query reach. */
  allowed: () => Interval;
}

function bandsOf(view: View, answer?: Answer): Band[] {
  const bands: Band[] = [];
  const add = (kind: Band["kind"], interval?: Interval, title?: string): void => {
    if (interval) bands.push({ ...interval, kind, title });
  };
  const span = parseTime(view.around);
  if (!isNaN(span)) add("span", { from: span, to: span }, "Span");
  if (view.exact) add("span", parseRange(view.exact));
  if (!answer) return bands;
  if (!isDiff(answer)) {
    for (const each of answer.metadata.peak?.intervals ?? []) add("peak", intervalOf(each));
    return bands;
  }
  const { base, new: next } = answer.metadata;
  // Sides that differ only by label have nothing to mark.
  if (base.from === next.from && base.to === next.to) return bands;
  add("base", intervalOf(base), "Base");
  add("new", intervalOf(next), "New");
  return bands;
}

/** The sides that the API's last_deploy would choose, for any deploy. */
function aroundDeploy(deploy: Deploy, allowed: Interval): Partial<View> {
  const time = Date.parse(deploy.time);
  return {
    ...NO_COMPARISON,
    base: isoRange({
      from: Math.max(time - DEPLOY_WINDOW, Math.min(lastingStart(allowed), time - 1000)),
      to: time,
    }),
    new: isoRange({
      from: time,
      to: Math.max(Math.min(time + DEPLOY_WINDOW, allowed.to), time + 1000),
    }),
    base_label: [`version=${deploy.previous_version}`],
    new_label: [`version=${deploy.version}`],
  };
}

export function TimelinePanel(props: Props): JSX.Element {
  const { query, answer, groupBy, labelKeys, view, go } = props;
  const timeline = query.data;
  const stack = useMemo(() => timeline && stackOf(timeline), [timeline]);
  // The timeline has no stacks, so it cannot leave any out.
  const scale = [
    stack && timeline?.metadata.type !== stack.unit && `in ${loadName(stack.unit)}`,
    view.hide_idle === "true" && "idle ones included",
  ]
    .filter(Boolean)
    .join(", ");
  const choices = (selected: Interval, whole: Interval): JSX.Element => (
    <>
      <button class="primary" onClick={() => go(atTime(view, isoBounds(selected)))}>
        Zoom in
      </button>
      <button
        disabled={selected.from === whole.from && selected.to === whole.to}
        onClick={() =>
          go({
            ...NO_TIME,
            ...NO_COMPARISON,
            ...isoBounds({
              from: Math.min(Math.max(whole.from, lastingStart(props.allowed())), selected.from),
              to: whole.to,
            }),
            peak: "",
            compare: "surrounding",
            new: isoRange(selected),
          })
        }
      >
        Compare with the time around it
      </button>
    </>
  );
  const narrow = (label: string): void => {
    if (label.startsWith("service_name="))
      go({ service: label.replace("service_name=", ""), all: "" });
    else go({ label: mergeLabels([...view.label, label]) });
  };
  return (
    <section class="card" aria-label="Over time" aria-busy={query.loading}>
      <header>
        <h2>
          {typeName(timeline?.metadata.type ?? (view.type || "cpu"))}{" "}
          <span class="faint">{scale}</span>
        </h2>
        <Select
          label="Group by"
          value={groupBy}
          options={[groupBy, ...labelKeys].map((key) => [key, `by ${key}`])}
          onChange={(key) => go({ group_by: key })}
        />
        <span class="spacer" />
        <span class="faint hint">Drag to zoom or compare</span>
        <Segments
          label="Intervals"
          value={view.peak.replace("%", "")}
          disabled={view.compare === "surrounding"}
          options={[
            ["", "All"],
            ["25", "Busiest 25%"],
            ["5", "5%"],
            ["1", "1%"],
          ]}
          onChange={(peak) => go({ peak })}
        />
      </header>
      {timeline && stack ? (
        <Plot
          stack={stack}
          bands={bandsOf(view, answer)}
          deploys={timeline.deploys}
          onDeploy={(deploy) => go(aroundDeploy(deploy, props.allowed()))}
          events={props.events}
          onEvent={(event) => go({ event: keyOf(event) }, "replace")}
          choices={(selected) => choices(selected, stack.range)}
        />
      ) : (
        <div class="plot blank">{sentence(query.problem?.message ?? "")}</div>
      )}
      <ul class="legend" aria-label="Series">
        {stack?.layers.map(({ name, label, colour, overall }) => (
          <li key={name}>
            <button
              class="plain"
              disabled={!label}
              title={label && `Show only ${name}`}
              onClick={() => label && narrow(label)}
            >
              <i style={{ background: colour }} />
              <span class="clip">{name}</span> <span class="faint">{stack.format(overall)}</span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
