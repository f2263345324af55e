import { type ComponentChildren, Fragment, type JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { MAX_ROWS } from "../api/requests";
import { isDiff, metadataOf } from "../api/types";
import { count, printable } from "../format";
import type { AnswerProps } from "../graph/graph_panel";
import { matcher, namePattern } from "../graph/search";
import { Icon } from "../shell/icons";
import { type Column, diffColumns, profileColumns } from "./columns";
import { HotLines } from "./hot_lines";

const FIRST_ROWS = 15;
const MORE_ROWS = 100;

interface Props<Row> extends AnswerProps {
  title: string;
  rows: Row[];
  columns: Column<Row>[];
  usualSort: string;
  details(row: Row): ComponentChildren;
}

/** `sort` is a column's key, with "-" in front to reverse it. */
function sorted<Row extends { name: string }>(
  rows: Row[],
  columns: Column<Row>[],
  sort: string,
): Row[] {
  const column = columns.find(({ key }) => key === sort.replace(/^-/, ""));
  const order = [...rows].sort(
    column ? (a, b) => column.value(b) - column.value(a) : (a, b) => (a.name < b.name ? -1 : 1),
  );
  return sort.startsWith("-") ? order.reverse() : order;
}

function Table<Row extends { name: string }>(props: Props<Row>): JSX.Element {
  const { title, rows, columns, view, go, hide } = props;
  const { frames } = props.answer.flamegraph;
  const [limit, setLimit] = useState(FIRST_ROWS);
  const [opened, setOpened] = useState<string>();
  const keys = [...columns.map(({ key }) => key), "name"];
  const sort = keys.includes(view.sort.replace(/^-/, "")) ? view.sort : props.usualSort;
  const ordered = useMemo(() => sorted(rows, columns, sort), [rows, columns, sort]);
  const found = useMemo(() => {
    const matches = matcher(view.search, frames);
    return matches ? ordered.filter((row) => matches(row.name)) : ordered;
  }, [ordered, view.search, frames]);

  const heading = (key: string, text: string, hint?: string): JSX.Element => {
    const [usual, reversed] =
      key === "name"
        ? (["ascending", "descending"] as const)
        : (["descending", "ascending"] as const);
    return (
      <th key={key} aria-sort={sort === key ? usual : sort === `-${key}` ? reversed : undefined}>
        <button
          class="plain"
          title={hint}
          onClick={() => go({ sort: sort === key ? `-${key}` : key })}
        >
          {text}
        </button>
      </th>
    );
  };
  const focus = (name: string): void => {
    go({ function: name, zoom: "" });
    document.getElementById("graph")?.scrollIntoView();
  };
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="faint">
          {found !== ordered && `${found.length.toLocaleString("en")} of `}
          {rows.length >= MAX_ROWS && "the first "}
          {count(rows.length, "function")}
        </span>
      </header>
      <table
        class={`functions stacked ${columns.length > 3 ? "many" : columns.length > 2 ? "three" : ""}`}
      >
        <thead>
          <tr>
            {heading("name", "Function")}
            {columns.map((column) => heading(column.key, column.title, column.hint))}
          </tr>
        </thead>
        <tbody>
          {found.slice(0, limit).map((row) => (
            <Fragment key={row.name}>
              <tr
                class="function"
                onClick={() => setOpened(opened === row.name ? undefined : row.name)}
              >
                <td>
                  <button
                    class="plain"
                    aria-expanded={opened === row.name}
                    title={printable(row.name)}
                  >
                    <Icon name="right" />
                    <span class="name clip">{printable(row.name)}</span>
                  </button>
                </td>
                {columns.map((column) => (
                  <td key={column.key}>{column.cell(row)}</td>
                ))}
              </tr>
              {opened === row.name && (
                <tr class="opened">
                  <td colSpan={keys.length}>
                    {props.details(row)}
                    <div class="row">
                      <button class="small" onClick={() => focus(row.name)}>
                        Callers and callees
                      </button>
                      {hide && (
                        <button class="small" onClick={() => hide(namePattern(row.name))}>
                          Hide these stacks
                        </button>
                      )}
                    </div>
                  </td>
                </tr>
              )}
            </Fragment>
          ))}
        </tbody>
      </table>
      {found.length === 0 && <p class="note">No function matches the search.</p>}
      {found.length > limit && (
        <button class="link more" onClick={() => setLimit(limit + MORE_ROWS)}>
          Show more
        </button>
      )}
    </section>
  );
}

export function FunctionTable(props: AnswerProps): JSX.Element {
  const { answer } = props;
  const metadata = metadataOf(answer);
  const forProfile = useMemo(() => (isDiff(answer) ? [] : profileColumns(answer)), [answer]);
  const forDiff = useMemo(() => (isDiff(answer) ? diffColumns(answer.metadata) : []), [answer]);
  if (!isDiff(answer)) {
    return (
      <Table
        {...props}
        title={metadata.type === "cpu" ? "Busiest functions" : "Top functions"}
        rows={answer.top}
        columns={forProfile}
        usualSort={answer.callers.length > 0 ? "caller" : "self"}
        details={(row) => <HotLines title="Hot lines" lines={row.lines} of={metadata} />}
      />
    );
  }
  // Time that is spread over many callees stands out in no function's self.
  const onlyTotalsMoved =
    answer.changes.every((row) => row.within_noise) &&
    answer.changes.some((row) => !row.total_within_noise);
  return (
    <Table
      {...props}
      title="Changed functions"
      rows={answer.changes}
      columns={forDiff}
      usualSort={onlyTotalsMoved ? "total_change" : "change"}
      details={(row) => (
        <>
          {row.new_total > 0 && (
            <HotLines title="Hot lines, new" lines={row.new_lines} of={metadata} />
          )}
          {row.base_total > 0 && (
            <HotLines title="Hot lines, base" lines={row.base_lines} of={answer.metadata.base} />
          )}
        </>
      )}
    />
  );
}
