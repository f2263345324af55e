// The answer in a line or two: how much there is, and where it goes or what grew.

import type { JSX } from "preact";

import {
  isDiff,
  isOwn,
  type Metadata,
  type Named,
  type Place,
  type Profile,
  type Side,
  sidesOf,
} from "../api/types";
import { amount, count, load, percent, printable, share } from "../format";
import type { AnswerProps } from "../graph/graph_panel";
import { busiestLine } from "../table/hot_lines";
import { intervalOf, intervalText, partOfRange } from "../time";
import type { Go } from "../view";
import { sentence } from "../wording";
import { FunctionLink, Line } from "./function_link";
import { Verdict } from "./verdict";

/** With fewer, a share is off by ten points or more. */
const FEW_SAMPLES = 100;

const MOST_LEADERS = 3;
/** In percent, for any but the first. */
const LEAST_LEADER = 1;

function overallLoad(metadata: Metadata): string {
  const { load: mean, load_unit: unit, level } = metadata;
  if (mean === null) return "";
  // A file is one snapshot.
  const averaged = level ? metadata.sampled_from !== null : unit === "threads";
  const part = partOfRange(metadata.load_seconds, metadata);
  return `${load(mean, unit)}${averaged ? " on average" : ""}${part && ` for the ${part} it ran`}`;
}

function facts(metadata: Metadata, rate: string): string {
  const { total, unfiltered_total: all, unit, samples, peak } = metadata;
  return [
    rate,
    // A level is its own load.
    !metadata.level && amount(total, unit),
    samples !== null && unit !== "samples" && count(samples, "sample"),
    peak && `busiest ${peak.percent}% of intervals`,
    total !== all && `${percent(share(total, all))} of all`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function when(metadata: Metadata): string {
  const interval = intervalOf(metadata);
  return interval ? intervalText(interval) : "";
}

type Leader = Named & Place & { percent: number };

function Leaders({ title, of, go }: { title: string; of: Leader[]; go: Go }): JSX.Element {
  return (
    <div class="leaders" role="group" aria-label={title}>
      <h3>{title}</h3>
      {of.map((each) => (
        <p key={each.name}>
          <b>{percent(each.percent)}</b> <FunctionLink name={each.name} go={go} />{" "}
          <Line place={each} />{" "}
          {each.service && <span class="faint clip">{printable(each.service)}</span>}
        </p>
      ))}
    </div>
  );
}

function ProfileSummary({ profile, go }: { profile: Profile; go: Go }): JSX.Element {
  const { metadata, top, callers } = profile;
  const most = metadata.type === "cpu" ? "Busiest" : "Top";
  const leaders = callers
    .filter((each, rank) => each.origin && (rank === 0 || each.percent >= LEAST_LEADER))
    .slice(0, MOST_LEADERS);
  // With no own code, the server charges the nearest to it.
  const hasOwn = leaders.some(isOwn);
  // Where more time has no own function than any one has, those alone would mislead.
  const outside = callers.find((each) => !each.origin)?.percent ?? 0;
  const isMostlyOutside = outside > (leaders[0]?.percent ?? 0);
  const [first] = top;
  const overall = first && { ...first, ...busiestLine(first.lines), percent: first.self_percent };
  return (
    <>
      <Leaders
        title={`${most} ${hasOwn ? "own code" : "code"}`}
        of={leaders.length > 0 || !overall ? leaders : [overall]}
        go={go}
      />
      <div>
        <h3>
          Profile <span>{when(metadata)}</span>
        </h3>
        <p>{facts(metadata, overallLoad(metadata))}</p>
        {!hasOwn && <p class="faint">No function was recognised as the program's own.</p>}
        {hasOwn && isMostlyOutside && (
          <p class="faint">{percent(outside)} is in stacks with no own function.</p>
        )}
      </div>
    </>
  );
}

function SideSummary({ name, side }: { name: string; side: Side }): JSX.Element {
  // With no duration, the load that is compared is the total itself.
  const each = side.load === null ? null : side.load_per_instance;
  const instances = side.instances > 1 ? ` on each of ${side.instances}` : "";
  return (
    <div>
      <h3>
        {name} <span>{when(side)}</span>
      </h3>
      <p>
        {side.title && <b>{printable(side.title)} · </b>}
        {facts(side, each === null ? "" : `${load(each, side.load_unit)}${instances}`)}
      </p>
    </div>
  );
}

export function Summary({ answer, go }: AnswerProps): JSX.Element {
  const sides = sidesOf(answer);
  const warnings = new Set(sides.flatMap((side) => side.warnings).map(sentence));
  if (sides.some(({ samples }) => samples !== null && samples < FEW_SAMPLES)) {
    warnings.add(`With under ${FEW_SAMPLES} samples, these shares are rough.`);
  }
  return (
    <section class="card summary" aria-label="Summary">
      {isDiff(answer) ? (
        <>
          <Verdict diff={answer} go={go} />
          <SideSummary name="Base" side={answer.metadata.base} />
          <SideSummary name="New" side={answer.metadata.new} />
        </>
      ) : (
        <ProfileSummary profile={answer} go={go} />
      )}
      {[...warnings].map((warning) => (
        <p key={warning} class="warning">
          {warning}
        </p>
      ))}
    </section>
  );
}
