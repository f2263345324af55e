// Chooses what the profile is compared with.

import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Service } from "../api/types";
import { printable, projectName } from "../format";
import { type Interval, isoBounds, isoRange } from "../time";
import { isComparing, type Navigation, NO_COMPARISON, NO_TIME, type View } from "../view";
import { Menu, Segments, Select } from "./controls";
import { RangeForm } from "./range_form";

const DAY = 86_400_000;

interface Props extends Navigation {
  shown?: Interval;
  allowed: () => Interval;
  /** The oldest first, where that is known. */
  versions: string[];
  services: Service[];
}

type PaneProps = Props & { choose: (comparison: Partial<View>) => void };

function WindowPane({ shown, allowed, choose }: PaneProps): JSX.Element {
  const { from: earliest, to: now } = allowed();
  const { from, to } = shown ?? { from: now - 900_000, to: now };
  const earlier = (by: number): Interval => ({ from: from - by, to: to - by });
  const shortcuts = [
    ["A day earlier", DAY],
    ["A week earlier", 7 * DAY],
  ] as const;
  const onSubmit = (base: Interval): void => choose({ base: isoRange(base) });
  return (
    <>
      <div class="row">
        {shortcuts
          .filter(([, by]) => from - by >= earliest)
          .map(([text, by]) => (
            <button key={by} class="small" onClick={() => onSubmit(earlier(by))}>
              {text}
            </button>
          ))}
      </div>
      <RangeForm
        initial={earlier(to - from)}
        allowed={allowed}
        action="Compare"
        onSubmit={onSubmit}
      />
    </>
  );
}

function VersionPane({ versions, choose }: PaneProps): JSX.Element {
  const [base, setBase] = useState(versions.at(-2) ?? "");
  const [next, setNext] = useState(versions.at(-1) ?? "");
  if (versions.length < 2) {
    return <p class="note">This range has fewer than two versions. Choose a longer one.</p>;
  }
  const options = versions.map((each): [string, string] => [each, each]);
  return (
    <div class="fields">
      <label>
        Base <Select label="Base version" value={base} options={options} onChange={setBase} />
      </label>
      <label>
        New <Select label="New version" value={next} options={options} onChange={setNext} />
      </label>
      <button
        class="primary"
        disabled={base === next}
        onClick={() => choose({ base: `version=${base}`, new: `version=${next}` })}
      >
        Compare
      </button>
    </div>
  );
}

function ServicePane({ view, services, choose }: PaneProps): JSX.Element {
  const others = services.filter(
    ({ name, project }) =>
      name && (name !== view.service || (view.project && project !== view.project)),
  );
  if (others.length === 0) return <p class="note">This range has no other service.</p>;
  const compareWith = ({ name, project }: Service): void =>
    choose({
      compare: "service",
      base: `service_name=${name}`,
      base_label: project && project !== view.project ? [`project=${project}`] : [],
    });
  return (
    <div class="list">
      {others.map((service) => (
        <button key={`${service.project}/${service.name}`} onClick={() => compareWith(service)}>
          <span class="clip">{printable(service.name ?? "")}</span>{" "}
          <span class="faint">{projectName(service.project ?? "")}</span>
        </button>
      ))}
    </div>
  );
}

function OtherComparisons(props: PaneProps): JSX.Element {
  const [pane, setPane] = useState("window");
  return (
    <>
      <Segments
        label="Compare with another"
        value={pane}
        options={[
          ["window", "Window"],
          ["version", "Version"],
          ["service", "Service"],
        ]}
        onChange={setPane}
      />
      {pane === "window" && <WindowPane {...props} />}
      {pane === "version" && <VersionPane {...props} />}
      {pane === "service" && <ServicePane {...props} />}
    </>
  );
}

export function Compare(props: Props): JSX.Element {
  const { view, go, shown } = props;
  const choose = (comparison: Partial<View>): void => {
    // To a comparison, `around` would mean after that moment against before it.
    const time = view.around && shown ? { ...NO_TIME, ...isoBounds(shown) } : {};
    go({ ...NO_COMPARISON, ...time, ...comparison });
  };
  const isOther = isComparing(view) && !["previous", "deploy"].includes(view.compare);
  const options: [string, string][] = [
    ["", "Off"],
    ["previous", "Period before"],
  ];
  if (view.service) options.push(["deploy", "Last deploy"]);
  return (
    <div class="row">
      <span class="faint">Compare</span>
      <Segments
        label="Compare"
        value={isOther ? "other" : view.compare}
        options={options}
        onChange={(compare) => choose({ compare })}
      />
      <Menu label="Other" class={isOther ? "end chosen" : "end"}>
        {(close) => (
          <OtherComparisons
            {...props}
            choose={(comparison) => {
              choose(comparison);
              close();
            }}
          />
        )}
      </Menu>
    </div>
  );
}
