// What the page says when it has no profile to show, and the way on from there.

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

import { EXPIRED, hasToken, type Problem, setToken, UNREACHABLE } from "../api/client";
import { printable, projectName } from "../format";
import { knownTypes, toType, typeName } from "../kinds";
import {
  iso,
  isoBounds,
  lastingStart,
  lastText,
  lengthParam,
  lengthText,
  parseTime,
} from "../time";
import {
  atTime,
  isComparing,
  type Navigation,
  NO_CHOICE,
  NO_COMPARISON,
  NO_TIME,
  type View,
} from "../view";
import { sentence } from "../wording";

const LAST_SAMPLES = 15 * 60_000;

function State({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card state" role="alert">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Loading(): JSX.Element {
  return (
    <p class="loading" role="status">
      <i /> Loading the profile…
    </p>
  );
}

function TokenForm({ retry }: { retry: () => void }): JSX.Element {
  const [text, setText] = useState("");
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    setToken(text.trim());
    retry();
  };
  return (
    <form class="row" onSubmit={onSubmit}>
      <input
        type="password"
        aria-label="API token"
        placeholder="API token"
        autocomplete="off"
        required
        pattern="[ -~]+"
        title="Letters, digits and punctuation of ASCII"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button class="primary">Continue</button>
    </form>
  );
}

function Unauthorized({ problem, retry }: { problem: Problem; retry: () => void }): JSX.Element {
  return (
    <State title={hasToken() ? "The token was refused" : "This server needs a token"}>
      <p>
        {hasToken() ? sentence(problem.message) : "Enter an API token."} Unless one was configured,
        wick serve printed it when it started. It is kept until you close this tab, and is left out
        of the links that you copy.
      </p>
      <TokenForm retry={retry} />
    </State>
  );
}

/** The token is good, but the address names a project that it may not read. */
export function ForeignProject({
  view,
  go,
  retry,
}: Navigation & { retry: () => void }): JSX.Element {
  return (
    <State title="This token is for other projects">
      <p>Enter a token for {projectName(view.project)}, or open what this one can read.</p>
      <TokenForm retry={retry} />
      <button onClick={() => go(NO_CHOICE)}>Open what it can read</button>
    </State>
  );
}

type Offer = [text: string, change: Partial<View>];

function offersForNoData({ details }: Problem, view: View): Offer[] {
  const { reason, nearest, last_sample: last, side } = details;
  const offers: Offer[] = [];
  if (reason === "unknown_service" && nearest && !isComparing(view)) {
    offers.push([`Open ${printable(nearest)}`, { service: nearest }]);
  }
  if (last && side !== "base") {
    const to = Date.parse(last);
    offers.push([
      "Show the last samples",
      atTime(view, isoBounds({ from: to - LAST_SAMPLES, to })),
    ]);
  }
  if (reason === "filtered_out") offers.push(["Show hidden stacks", { hide: [], hide_idle: "" }]);
  if (reason === "type_unavailable") offers.push(["Show CPU", toType("cpu")]);
  for (const type of knownTypes(details.types?.split(", ") ?? [])) {
    offers.push([`Show ${typeName(type)}`, toType(type)]);
  }
  if (view.label.length > 0) offers.push(["Remove the labels", { label: [] }]);
  return offers;
}

/** For a link whose start has expired since it was copied. */
function offerWhatIsLeft({ details }: Problem, view: View): Offer[] {
  const earliest = Date.parse(details.earliest ?? "");
  const now = earliest + (details.retention_seconds ?? 0) * 1000;
  const start = lastingStart({ from: earliest, to: now });
  const partly = !details.side && parseTime(view.to) > start;
  return partly ? [["Show what is left of this range", { from: iso(start), time_range: "" }]] : [];
}

interface Explanation {
  title: string;
  text: string;
  offers?: Offer[];
  retry?: boolean;
}

function explain(problem: Problem, view: View): Explanation {
  const { code, details } = problem;
  const text = sentence(problem.message);
  if (code === "PROFILING_NO_DATA") {
    const offers = offersForNoData(problem, view);
    if (details.reason === "no_deploy") return { title: "No deploy found", text };
    if (details.reason === "filtered_out") {
      return {
        title: "Every stack is hidden",
        text: "There are samples, but none is left to show.",
        offers,
      };
    }
    if (details.reason === "type_unavailable") {
      return { title: "This type cannot be collected here", text, offers };
    }
    const title = details.side === "base" ? "Nothing to compare with" : "No samples";
    return { title, text, offers, retry: true };
  }
  if (code === EXPIRED) {
    const largest = details.max_window_seconds ?? 0;
    const comparison = view.compare === "previous" ? {} : NO_COMPARISON;
    const change = { ...NO_TIME, ...comparison, time_range: lengthParam(largest) };
    const subject = details.side === "base" ? "What this is compared with" : "This range";
    return {
      title: "Older than the plan keeps",
      text: `${subject} starts too long ago: the ${details.tier} plan reaches back ${lengthText(details.retention_seconds ?? largest)}.`,
      offers: [[`Show the last ${lastText(largest)}`, change], ...offerWhatIsLeft(problem, view)],
    };
  }
  if (code === "PROFILING_PYROSCOPE_UNAVAILABLE") {
    return { title: "The profile server is unavailable", text, retry: true };
  }
  if (code === "PROFILING_PYROSCOPE_REJECTED") {
    return { title: "Pyroscope refused the query", text, retry: true };
  }
  if (code === UNREACHABLE) {
    const advice = `${text} Check that wick serve is running and that you can reach it.`;
    return { title: "Wick does not answer", text: advice, retry: true };
  }
  if (code === "PROFILING_INVALID_REQUEST") {
    const plain = {
      ...NO_TIME,
      ...NO_COMPARISON,
      ...toType("cpu"),
      peak: "",
      label: [],
      hide: [],
      own: "",
    };
    return { title: "This view cannot be shown", text, offers: [["Reset the view", plain]] };
  }
  return { title: "The query failed", text, retry: true };
}

export function Failure({
  problem,
  view,
  go,
  retry,
}: Navigation & { problem: Problem; retry: () => void }): JSX.Element {
  if (problem.code === "PROFILING_UNAUTHORIZED")
    return <Unauthorized problem={problem} retry={retry} />;
  const { title, text, offers = [], retry: mayRetry } = explain(problem, view);
  const buttons = offers.map(([label, change]): [string, () => void] => [label, () => go(change)]);
  if (isComparing(view) && (problem.details.side || problem.details.reason)) {
    buttons.push(["Stop comparing", () => go(NO_COMPARISON)]);
  }
  if (mayRetry) buttons.push(["Retry", retry]);
  return (
    <State title={title}>
      <p>{text}</p>
      <div class="row">
        {buttons.map(([label, onClick], at) => (
          <button key={label} class={at === 0 ? "primary" : ""} onClick={onClick}>
            {label}
          </button>
        ))}
      </div>
    </State>
  );
}
