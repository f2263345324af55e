// What the table lists for an answer: the program's own functions, or all of them.

import type { ComponentChildren, JSX } from "preact";

import {
  type Answer,
  type Change,
  type Diff,
  isDiff,
  isOwn,
  type Named,
  type Place,
  type Profile,
  type TopRow,
} from "../api/types";
import {
  type Column,
  diffColumns,
  type OwnChange,
  ownColumns,
  ownDiffColumns,
  type OwnRow,
  profileColumns,
} from "./columns";
import { busiestLine, HotLines } from "./hot_lines";

export interface Listing<Row extends Named = Named> {
  rows: Row[];
  columns: Column<Row>[];
  usualSort: string;
  place(row: Row): Place | undefined;
  /** Nothing for a row that is no function. */
  details(row: Row): ComponentChildren;
}

/** Each with its row among all functions. One that only calls other own functions gets `blank`. */
function joined<Own extends Named, Whole extends Named>(
  callers: Own[],
  all: Whole[],
  blank: Omit<Own, keyof Named>,
): (Own & { whole?: Whole })[] {
  const own = new Map(all.filter(isOwn).map((row) => [row.name, row]));
  const rows = callers.map((row) => ({ ...row, whole: own.get(row.name) }));
  for (const { name } of callers) own.delete(name);
  const passing = [...own.values()].map((whole) => {
    const { name, origin, service } = whole;
    return { ...({ ...blank, name, origin, service } as Own), whole };
  });
  return [...rows, ...passing];
}

const allFunctions = ({ metadata, top }: Profile): Listing<TopRow> => ({
  rows: top,
  columns: profileColumns(metadata, top),
  usualSort: "self",
  place: (row) => busiestLine(row.lines),
  details: (row) => <HotLines title="Hot lines" lines={row.lines} of={metadata} />,
});

function ownFunctions({ metadata, top, callers }: Profile): Listing<OwnRow> {
  const rows = joined(callers, top, { value: 0, percent: 0 });
  return {
    rows,
    columns: ownColumns(metadata, rows),
    usualSort: "caller",
    place: (row) => (row.line ? row : busiestLine(row.whole?.lines ?? [])),
    details: (row) =>
      row.origin && (
        <HotLines title="Hot lines" lines={row.lines ?? row.whole?.lines ?? []} of={metadata} />
      ),
  };
}

function bothLines(row: Change, { metadata }: Diff): JSX.Element {
  return (
    <>
      {row.new_total > 0 && (
        <HotLines title="Hot lines, new" lines={row.new_lines} of={metadata.new} />
      )}
      {row.base_total > 0 && (
        <HotLines title="Hot lines, base" lines={row.base_lines} of={metadata.base} />
      )}
    </>
  );
}

function allChanges(diff: Diff): Listing<Change> {
  // Time that is spread over many callees stands out in no function's self.
  const onlyTotalsMoved =
    diff.changes.every((row) => row.within_noise) &&
    diff.changes.some((row) => !row.total_within_noise);
  return {
    rows: diff.changes,
    columns: diffColumns(diff.metadata),
    usualSort: onlyTotalsMoved ? "total_change" : "change",
    place: () => undefined,
    details: (row) => bothLines(row, diff),
  };
}

const ownChanges = (diff: Diff): Listing<OwnChange> => ({
  rows: joined(diff.callers, diff.changes, {
    base_load: 0,
    new_load: 0,
    change: 0,
    within_noise: true,
  }),
  columns: ownDiffColumns(diff.metadata),
  usualSort: "change",
  place: (row) => row,
  details: ({ whole }) => whole && bothLines(whole, diff),
});

export function listingOf(answer: Answer, own: boolean): Listing {
  if (isDiff(answer)) return own ? ownChanges(answer) : allChanges(answer);
  return own ? ownFunctions(answer) : allFunctions(answer);
}
