// Crashes, OOM kills, throttling and gaps. The timeline marks them, and deploys too.

import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";

import type { Incident } from "../api/types";
import { percent, printable } from "../format";
import { Line } from "../shell/function_link";
import { isoBounds, moment } from "../time";
import { atTime, type Navigation, NO_CHOICE } from "../view";

const TIME_BEFORE = 5 * 60_000;

export const KINDS = {
  deploy: "Deploy",
  crash: "Crash",
  oom_kill: "OOM kill",
  throttling: "Throttled",
  not_collected: "Not collected",
};

export const keyOf = ({ kind, time, service, instance }: Incident): string =>
  [kind, time, service, instance].join(" ");

function Details({ event, view, go }: Navigation & { event: Incident }): JSX.Element {
  const { instance, pid, thread, trace_id: trace, service, causes, stack } = event;
  const facts = [instance && `on ${instance}`, pid && `pid ${pid}`, thread && `thread ${thread}`];
  const start = Math.floor(Date.parse(event.time) / 1000) * 1000;
  const time = isoBounds({
    from: event.kind === "throttling" ? start : start - TIME_BEFORE,
    to: Math.ceil(Date.parse(event.until ?? event.time) / 1000) * 1000 + 1000,
  });
  const its = { ...NO_CHOICE, project: view.project, service: service ?? "" };
  const root = useRef<HTMLDivElement>(null);
  // Its mark on the timeline opens it too.
  useEffect(() => root.current?.parentElement?.scrollIntoView({ block: "nearest" }), []);
  return (
    <div class="details" ref={root}>
      <p class="faint">{printable(facts.filter(Boolean).join(" · "))}</p>
      {causes && <h3>{event.causes_title}</h3>}
      {causes?.map((cause) => (
        <p key={cause.name}>
          <b>{percent(cause.percent)}</b> <span class="name clip">{printable(cause.name)}</span>{" "}
          <Line place={cause} />
        </p>
      ))}
      {Boolean(stack?.length) && <h3>The stack, innermost first</h3>}
      <div class="rows">
        {stack?.map((frame, at) => (
          <p key={at}>
            <span class="name clip">{printable(frame.name)}</span> <Line place={frame} />
          </p>
        ))}
      </div>
      {service && (
        <p>
          <button onClick={() => go({ ...atTime(view, time), ...its })}>
            {event.kind === "throttling" ? "Show this time" : "Show the 5 minutes before"}
          </button>{" "}
          {trace && <button onClick={() => go({ ...its, trace })}>Show its request</button>}
        </p>
      )}
    </div>
  );
}

export function EventsPanel(props: Navigation & { events: Incident[] }): JSX.Element | null {
  const { events, view, go } = props;
  if (events.length === 0) return null;
  const item = (event: Incident): JSX.Element => {
    const isOpen = view.event === keyOf(event);
    return (
      <li key={keyOf(event)}>
        <button
          class="plain"
          aria-expanded={isOpen}
          onClick={() => go({ event: isOpen ? "" : keyOf(event) }, "replace")}
        >
          <span class={`outcome ${event.service ? "regressed" : ""}`}>{KINDS[event.kind]}</span>
          <span>{printable(event.summary)}</span>
          <span class="faint">{moment(Date.parse(event.time))}</span>
        </button>
        {isOpen && <Details {...props} event={event} />}
      </li>
    );
  };
  return (
    <section class="card events" aria-label="Events">
      <ul>{[...events].reverse().map(item)}</ul>
    </section>
  );
}
