// The answer in a line or two: how much there is, and where it goes or what grew.

import type { JSX } from "preact";

import {
  type Change,
  type Diff,
  isDiff,
  type Metadata,
  type Profile,
  type Side,
} from "../api/types";
import { amount, count, load, percent, placeText, printable, share } from "../format";
import { LEAST_CHANGE } from "../graph/colours";
import type { AnswerProps } from "../graph/graph_panel";
import { Shift, totalsText } from "../table/columns";
import { intervalOf, intervalText, partOfRange } from "../time";
import { sentence } from "../wording";

/** With fewer, a share is off by ten points or more. */
const FEW_SAMPLES = 100;

type Focus = (name: string) => void;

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

function FunctionLink({ name, focus }: { name: string; focus: Focus }): JSX.Element {
  return (
    <button
      class="link name clip"
      title={`${printable(name)}: show callers and callees`}
      onClick={() => focus(name)}
    >
      {printable(name)}
    </button>
  );
}

function ProfileSummary({ profile, focus }: { profile: Profile; focus: Focus }): JSX.Element {
  const { metadata, top } = profile;
  // A wait or an allocation ends in the system's code, so whoever asked for it says more.
  const [caller] = profile.callers;
  const hottest = (caller && top.find(({ name }) => name === caller.name)) ?? top[0];
  const isCaller = hottest?.name === caller?.name;
  const part = isCaller ? "total" : "self";
  const line = [...(hottest?.lines ?? [])].sort((a, b) => b[part] - a[part])[0];
  return (
    <>
      <div>
        <h3>
          Profile <span>{when(metadata)}</span>
        </h3>
        <p>{facts(metadata, overallLoad(metadata))}</p>
      </div>
      {hottest && (
        <div class="finding">
          <h3>{isCaller ? "Top caller in the program" : "Busiest function"}</h3>
          <p>
            <FunctionLink name={hottest.name} focus={focus} />{" "}
            <b>{percent(caller && isCaller ? caller.percent : hottest.self_percent)}</b>{" "}
            {line && (
              <span class="place clip" title={placeText(line)}>
                {placeText(line).replace(/.*\//, "")}
              </span>
            )}
          </p>
        </div>
      )}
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

/**
 * By total, since a function that got slower often spends the time in a library. Its callers have
 * other work too, so their shares move less; where they move as much, its own self decides.
 */
function largestChange(changes: Change[], sign: number): Change | undefined {
  const size = (change: Change): number => sign * change.total_change;
  const real = changes.filter((each) => !each.total_within_noise && size(each) >= LEAST_CHANGE);
  const most = real.reduce((largest, each) => Math.max(largest, size(each)), 0);
  return real
    .filter((each) => size(each) >= 0.95 * most)
    .sort((a, b) => sign * (b.change - a.change) || size(b) - size(a))[0];
}

/** Where there are callers, the one that moved most, unless its total moved the other way. */
function largestOf({ changes, callers }: Diff, sign: number): Change | undefined {
  const caller = callers.find(({ change }) => sign * change >= LEAST_CHANGE);
  const row = changes.find(({ name }) => name === caller?.name);
  return row && sign * row.total_change >= LEAST_CHANGE ? row : largestChange(changes, sign);
}

function DiffSummary({ diff, focus }: { diff: Diff; focus: Focus }): JSX.Element {
  const finding = (title: string, sign: number): JSX.Element => {
    const change = largestOf(diff, sign);
    return (
      <div class="finding" role="group" aria-label={title}>
        <h3>{title}</h3>
        {change ? (
          <p>
            <FunctionLink name={change.name} focus={focus} />{" "}
            <Shift value={change.total_change} noise={false} of={diff.metadata} />{" "}
            <span class="faint">{totalsText(change, diff.metadata).join(" → ")}</span>
          </p>
        ) : (
          <p class="faint">
            {diff.metadata.new.samples ? "Nothing beyond sampling noise" : "Nothing"}
          </p>
        )}
      </div>
    );
  };
  return (
    <>
      <SideSummary name="Base" side={diff.metadata.base} />
      <SideSummary name="New" side={diff.metadata.new} />
      {finding("Grew most", 1)}
      {finding("Shrank most", -1)}
    </>
  );
}

export function Summary({ answer, go }: AnswerProps): JSX.Element {
  const focus: Focus = (name) => go({ function: name, zoom: "" });
  const sides = isDiff(answer) ? [answer.metadata.base, answer.metadata.new] : [answer.metadata];
  const warnings = new Set(sides.flatMap((side) => side.warnings).map(sentence));
  if (sides.some(({ samples }) => samples !== null && samples < FEW_SAMPLES)) {
    warnings.add(`With under ${FEW_SAMPLES} samples, these shares are rough.`);
  }
  if (isDiff(answer) && sides.some(({ samples }) => samples === null)) {
    warnings.add("This type has no margin for sampling noise, so a small change may be chance.");
  }
  return (
    <section class="card summary" aria-label="Summary">
      {isDiff(answer) ? (
        <DiffSummary diff={answer} focus={focus} />
      ) : (
        <ProfileSummary profile={answer} focus={focus} />
      )}
      {[...warnings].map((warning) => (
        <p key={warning} class="warning">
          {warning}
        </p>
      ))}
    </section>
  );
}
