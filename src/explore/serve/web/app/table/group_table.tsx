// The profile or comparison by endpoint, thread or span name. A row leads to its own graph.

import type { JSX } from "preact";

import { answerParams } from "../api/requests";
import type { Catalog, Group, Groups } from "../api/types";
import { useQuery } from "../api/use_query";
import { bareLoad, loadName, percent, printable } from "../format";
import { Segments } from "../shell/controls";
import { labelKeys } from "../shell/filters";
import { ABSENT, isComparing, mergeLabels, type Navigation, splitLabel } from "../view";
import { sentence } from "../wording";
import { Pair } from "./columns";

const TITLES = new Map([
  ["endpoint", "Endpoint"],
  ["thread", "Thread"],
  ["span_name", "Span"],
]);

interface Props extends Navigation {
  catalog?: Catalog;
  turn: number;
}

function Figures({ group, unit }: { group: Group; unit: string }): JSX.Element {
  const load = (value?: number | null): string => (value == null ? "" : bareLoad(value, unit));
  if (group.percent !== undefined) {
    return (
      <>
        <td>{percent(group.percent)}</td>
        <td>{load(group.load)}</td>
      </>
    );
  }
  const trend = group.total_within_noise ? "" : (group.total_change ?? 0) > 0 ? "grew" : "shrank";
  return (
    <>
      <td class={trend}>
        <Pair of={[group.base_total_percent ?? 0, group.new_total_percent ?? 0].map(percent)} />
      </td>
      <td class={trend}>
        <Pair of={[group.base_total_load, group.new_total_load].map(load)} />
      </td>
    </>
  );
}

export function GroupTable({ view, go, catalog, turn }: Props): JSX.Element | null {
  const chosen = view.label.map((label) => splitLabel(label)[0]);
  const known = labelKeys(catalog);
  const keys = [...TITLES.keys()].filter((key) => known.includes(key) && !chosen.includes(key));
  const key = keys.includes(view.split) ? view.split : keys[0];
  const params = { ...answerParams(view), max_nodes: "1", locations: "", top: "200" };
  const route = isComparing(view) ? "diff" : "profile";
  const query = useQuery<Groups>(route, key ? { ...params, group_by: key } : null, turn);
  // A process's only thread would just repeat the total.
  if (!key || (keys.length === 1 && (query.data?.groups.length ?? 0) < 2)) return null;
  const unit = query.data?.metadata.load_unit ?? "cores";
  const shown = query.data?.group_by ?? key;
  const row = (group: Group): JSX.Element => (
    <tr key={group.value}>
      <td>
        <button
          class={`link name clip ${group.value === null ? "faint" : ""}`}
          title="Show only its stacks"
          onClick={() =>
            go({
              label: mergeLabels([...view.label, `${shown}=${group.value ?? ABSENT}`]),
              zoom: "",
            })
          }
        >
          {printable(group.value ?? `No ${TITLES.get(shown)?.toLowerCase()}`)}
        </button>
      </td>
      <Figures group={group} unit={unit} />
    </tr>
  );
  return (
    <section class="card" aria-label="Breakdown" aria-busy={query.loading}>
      <header>
        <h2>Breakdown</h2>
        <Segments
          label="Break down by"
          value={key}
          options={keys.map((each) => [each, TITLES.get(each) ?? each])}
          onChange={(split) => go({ split })}
        />
      </header>
      {query.problem && <p class="faint">{sentence(query.problem.message)}</p>}
      <div class="rows">
        <table class="findings">
          <thead>
            <tr>
              <th>{TITLES.get(shown)}</th>
              <th>Share</th>
              <th>In {loadName(unit)}</th>
            </tr>
          </thead>
          <tbody>{query.data?.groups.map(row)}</tbody>
        </table>
      </div>
    </section>
  );
}
