// What ran when, below the length of a window. Nothing is asked until it is opened.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { momentsParams } from "../api/requests";
import type { Episode, Moments } from "../api/types";
import { useQuery } from "../api/use_query";
import { amount, printable } from "../format";
import { Line } from "../shell/function_link";
import { clock, type Interval, intervalOf, isoRange, parseRange, preciseClock } from "../time";
import { ABSENT, mergeLabels, type Navigation, NO_COMPARISON, type View } from "../view";
import { sentence } from "../wording";
import { type Grid, Heat } from "./heat";

type Choose = (moment: Interval, more?: Partial<View>) => void;

function Episodes(props: { title: string; list: Episode[]; choose: Choose }): JSX.Element {
  const row = (each: Episode): JSX.Element => {
    const facts = [preciseClock(Date.parse(each.from)), each.endpoint ?? each.thread];
    if (each.times > 1) facts.push(`the longest of ${each.times}`);
    return (
      <li key={each.from + each.thread}>
        <button class="plain" onClick={() => props.choose(intervalOf(each)!)}>
          <b>{amount(each.milliseconds * 1e6, "nanoseconds")}</b>
          <span class="link name clip">{printable(each.function.name)}</span>
          <Line place={each.function} />
          <span class="faint clip">{printable(facts.filter(Boolean).join(" · "))}</span>
        </button>
      </li>
    );
  };
  return (
    <div role="group" aria-label={props.title}>
      <h3>{props.title}</h3>
      {props.list.length > 0 ? <ul>{props.list.map(row)}</ul> : <p class="faint">None.</p>}
    </div>
  );
}

function gridsOf(moments: Moments): { heat: Grid; threads: Grid[]; end: number } {
  const start = Date.parse(moments.start);
  const end = intervalOf(moments.metadata)?.to ?? start + 1000;
  const mostOf = (values: Grid["values"]): number =>
    values.reduce((most, [, value]) => Math.max(most, value), 1);
  const grid = (step: number, rows: number, values: Grid["values"], most: number): Grid => {
    return { start, step, cells: Math.ceil((end - start) / step), rows, values, most };
  };
  const { heat, heat_milliseconds: fine, step_milliseconds: step, threads } = moments;
  const most = mostOf(threads.flatMap((each) => each.steps));
  return {
    heat: grid(fine, 1000 / fine, heat, mostOf(heat)),
    threads: threads.map((each) => grid(step, 1, each.steps, most)),
    end,
  };
}

function Charts({ moments, view, go }: Navigation & { moments: Moments }): JSX.Element {
  const { heat, threads, end } = useMemo(() => gridsOf(moments), [moments]);
  const selected = view.exact ? parseRange(view.exact) : undefined;
  const choose: Choose = (moment, more) =>
    go({ ...NO_COMPARISON, exact: isoRange(moment), zoom: "", function: "", ...more });
  const { type } = moments.metadata;
  const toWaits: Choose = (moment) => choose(moment, { type: moments.waits_type ?? type });
  return (
    <>
      {moments.metadata.warnings.map((text) => (
        <p key={text} class="faint">
          {sentence(text)}
        </p>
      ))}
      <div class="episodes">
        {type === "cpu" && (
          <Episodes title="Longest bursts" list={moments.bursts} choose={choose} />
        )}
        {moments.waits && <Episodes title="Longest waits" list={moments.waits} choose={toWaits} />}
      </div>
      <div class="lanes">
        <span class="faint">Each column is one second, from top to bottom.</span>
        <Heat grid={heat} label="Heat map" selected={selected} onSelect={choose} />
        {moments.threads.flatMap(({ name }, at) => [
          <button
            key={at}
            class="link clip"
            title="Show only this thread"
            onClick={() => go({ label: mergeLabels([...view.label, `thread=${name ?? ABSENT}`]) })}
          >
            {printable(name ?? "Unnamed")}
          </button>,
          <Heat
            key={`lane ${at}`}
            grid={threads[at]!}
            label={`Thread ${printable(name ?? "without a name")}`}
            selected={selected}
            onSelect={choose}
          />,
        ])}
        <p class="faint ends">
          <span>{clock(heat.start)}</span> <span>{clock(end)}</span>
        </p>
      </div>
    </>
  );
}

export function MomentsPanel({ view, go, turn }: Navigation & { turn: number }): JSX.Element {
  const query = useQuery<Moments>("moments", momentsParams(view), turn);
  return (
    <section class="card" aria-label="Moments" aria-busy={query.loading}>
      <header>
        <h2>Moments</h2>
        <span class="faint">
          Choose a row, or drag over a chart, to see only that moment below.
        </span>
      </header>
      {query.problem && <p class="faint">{sentence(query.problem.message)}</p>}
      {query.data && <Charts moments={query.data} view={view} go={go} />}
    </section>
  );
}
