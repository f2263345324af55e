import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { MAX_ROWS } from "../api/requests";
import { isDiff, isOwn, type Named } from "../api/types";
import { count, printable } from "../format";
import type { AnswerProps } from "../graph/graph_panel";
import { matcher, namePattern } from "../graph/search";
import { Segments } from "../shell/controls";
import { Line, showInGraph } from "../shell/function_link";
import { Icon } from "../shell/icons";
import type { View } from "../view";
import { type Listing, listingOf } from "./listings";

const FIRST_ROWS = 15;
const MORE_ROWS = 100;
/** It is no function, so it follows them however large it is. */
const OUTSIDE = "[outside own code]";

/**
 * `sort` is a column's key, with "-" in front to reverse it. Rows with nothing in that column come
 * last either way, as `blank`.
 */
function sorted({ rows, columns }: Listing, sort: string): { filled: Named[]; blank: Named[] } {
  const column = columns.find(({ key }) => key === sort.replace(/^-/, ""));
  const filled = rows
    .filter((row) => !column || column.value(row) > 0)
    .sort(
      column ? (a, b) => column.value(b) - column.value(a) : (a, b) => (a.name < b.name ? -1 : 1),
    );
  if (sort.startsWith("-")) filled.reverse();
  filled.sort((a, b) => Number(a.name === OUTSIDE) - Number(b.name === OUTSIDE));
  return { filled, blank: rows.filter((row) => column?.value(row) === 0) };
}

/** A search is of every function, and so is a link's sort by a column that both tables have. */
const asksForOwn = ({ table, sort, search }: View): boolean =>
  table ? table === "own" : !search && ["", "caller", "-caller"].includes(sort);

interface RowProps extends Pick<AnswerProps, "go" | "hide"> {
  row: Named;
  listing: Listing;
  withService: boolean;
  isOpen: boolean;
  toggle: () => void;
}

function FunctionRow({
  row,
  listing,
  withService,
  isOpen,
  toggle,
  go,
  hide,
}: RowProps): JSX.Element {
  const name = printable(row.name);
  const details = listing.details(row);
  return (
    <>
      <tr class={`function ${isOwn(row) ? "own" : ""}`} onClick={toggle}>
        <td>
          <button class="plain" aria-expanded={isOpen} title={name}>
            <Icon name="right" />
            <span class="name clip">{name}</span> <Line place={listing.place(row)} />
          </button>
        </td>
        {withService && <td class="service clip">{printable(row.service ?? "")}</td>}
        {listing.columns.map((column) => (
          <td key={column.key}>{column.cell(row)}</td>
        ))}
      </tr>
      {isOpen && (
        <tr class="opened">
          <td colSpan={listing.columns.length + (withService ? 2 : 1)}>
            {details ? (
              <>
                {details}
                <div class="row">
                  <button class="small" onClick={() => showInGraph(row.name, go)}>
                    Callers and callees
                  </button>
                  {hide && (
                    <button class="small" onClick={() => hide(namePattern(row.name))}>
                      Hide these stacks
                    </button>
                  )}
                </div>
              </>
            ) : (
              <p class="faint">
                These stacks have no own function. They are a server's or runtime's own work, such
                as accepting requests, compiling or collecting garbage.
              </p>
            )}
          </td>
        </tr>
      )}
    </>
  );
}

export function FunctionTable({
  answer,
  frames: choice,
  view,
  go,
  hide,
}: AnswerProps): JSX.Element {
  const [more, setMore] = useState(0);
  const [opened, setOpened] = useState<string>();
  // With only own frames, all functions are the program's, and their self has the libraries.
  const hasChoice = choice.shown !== "own" && answer.callers.some(({ origin }) => origin);
  const own = hasChoice && asksForOwn(view);
  const listing = useMemo(() => listingOf(answer, own), [answer, own]);
  const { rows, columns } = listing;
  const withService = useMemo(() => rows.some((row) => row.service), [rows]);
  const keys = [...columns.map(({ key }) => key), "name"];
  const sort = keys.includes(view.sort.replace(/^-/, "")) ? view.sort : listing.usualSort;
  const { filled, blank } = useMemo(() => sorted(listing, sort), [listing, sort]);
  const { frames } = answer.flamegraph;
  const found = useMemo(() => {
    const matches = matcher(view.search, frames);
    return [...filled, ...blank].filter((row) => matches?.(row.name) ?? true);
  }, [filled, blank, view.search, frames]);
  const limit = more + Math.min((!view.search && filled.length) || FIRST_ROWS, FIRST_ROWS);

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
          onClick={() =>
            go({ sort: sort === key ? `-${key}` : key, table: own ? "own" : view.table })
          }
        >
          {text}
        </button>
      </th>
    );
  };
  const title = isDiff(answer)
    ? "Changed functions"
    : `${answer.metadata.type === "cpu" ? "Busiest" : "Top"} functions`;
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {hasChoice && (
          <Segments
            label="Functions"
            value={own ? "own" : "all"}
            options={[
              ["own", answer.callers.some(isOwn) ? "Own functions" : "Callers"],
              ["all", "All functions"],
            ]}
            onChange={(table) => go({ table, sort: "" })}
          />
        )}
        <span class="faint">
          {found.length < rows.length && `${found.length.toLocaleString("en")} of `}
          {rows.length >= MAX_ROWS && "the first "}
          {count(rows.length, "row")}
        </span>
      </header>
      <table
        class={`functions stacked ${columns.length > 3 ? "many" : columns.length > 2 ? "three" : ""}`}
      >
        <thead>
          <tr>
            {heading("name", "Function")}
            {withService && <th class="service">Service</th>}
            {columns.map((column) => heading(column.key, column.title, column.hint))}
          </tr>
        </thead>
        <tbody>
          {found.slice(0, limit).map((row) => (
            <FunctionRow
              key={row.name}
              {...{ row, listing, withService, go, hide }}
              isOpen={opened === row.name}
              toggle={() => setOpened(opened === row.name ? undefined : row.name)}
            />
          ))}
        </tbody>
      </table>
      {found.length === 0 && <p class="note">No {own && "own "}function matches the search.</p>}
      {found.length > limit && (
        <button class="link more" onClick={() => setMore(more + MORE_ROWS)}>
          Show more
        </button>
      )}
    </section>
  );
}
