// The server's verdict on a comparison. The page adds no judgement of its own.

import type { JSX } from "preact";

import type { Diff, Finding } from "../api/types";
import { bareLoad, loadName, percent, printable } from "../format";
import { Pair } from "../table/columns";
import type { Go } from "../view";
import { localised } from "../wording";
import { FunctionLink, Line } from "./function_link";

const OUTCOMES = {
  regressed: "Regressed",
  improved: "Improved",
  unchanged: "Unchanged",
  undecided: "Undecided",
};
const TRENDS = { grew: "Grew", new: "New", shrank: "Shrank", gone: "Gone" };

function Findings({ diff, go }: { diff: Diff; go: Go }): JSX.Element {
  const { findings } = diff.verdict;
  const unit = diff.metadata.load_unit;
  const hasLoads = findings.some((each) => each.new_load !== null);
  const row = (finding: Finding): JSX.Element => (
    <tr key={finding.name}>
      <td>
        <p>
          <b class={["grew", "new"].includes(finding.trend) ? "trend grew" : "trend shrank"}>
            {TRENDS[finding.trend]}
          </b>{" "}
          <FunctionLink name={finding.name} go={go} /> <Line place={finding} />{" "}
          {finding.callee && (
            <span class="aside">
              in <FunctionLink name={finding.callee} go={go} />
            </span>
          )}{" "}
          {finding.was && (
            <span class="aside">
              was <span class="name clip">{printable(finding.was)}</span>
            </span>
          )}
        </p>
      </td>
      <td>
        <Pair of={[finding.base_percent, finding.new_percent].map(percent)} />
      </td>
      {hasLoads && (
        <td>
          <Pair
            of={[finding.base_load, finding.new_load].map((each) => bareLoad(each ?? 0, unit))}
          />
        </td>
      )}
    </tr>
  );
  return (
    <table class="findings stacked" aria-label="Findings">
      <thead>
        <tr>
          <th>Function</th>
          <th>Share</th>
          {hasLoads && <th title="For each instance">In {loadName(unit)}</th>}
        </tr>
      </thead>
      <tbody>{findings.map(row)}</tbody>
    </table>
  );
}

export function Verdict({ diff, go }: { diff: Diff; go: Go }): JSX.Element {
  const { outcome, headline, notes, findings } = diff.verdict;
  return (
    <div class="verdict" role="group" aria-label="Verdict">
      <h2>
        <span class={`outcome ${outcome}`}>{OUTCOMES[outcome]}</span>{" "}
        <span>{localised(headline)}</span>
      </h2>
      {findings.length > 0 && <Findings diff={diff} go={go} />}
      {notes.map((note) => (
        <p key={note} class="faint">
          {localised(note)}
        </p>
      ))}
    </div>
  );
}
