// The table's columns, for a profile and for a comparison.

import type { ComponentChildren, JSX } from "preact";

import type { Caller, CallerChange, Change, Comparison, Metadata, TopRow } from "../api/types";
import { amount, bareLoad, changeText, loadName, percent, share, unchanged } from "../format";
import { LEAST_CHANGE } from "../graph/colours";

export interface Column<Row> {
  /** The value of `sort` in a URL. */
  key: string;
  title: string;
  hint: string;
  value(row: Row): number;
  cell(row: Row): ComponentChildren;
}

/** `value` and `most`, which fills the bar, are in percent. */
export function Bar({
  value,
  most,
  text,
}: {
  value: number;
  most: number;
  text: string;
}): JSX.Element {
  return (
    <span class="measure">
      <span class="faint">{text}</span> <b>{percent(value)}</b>
      <span class="bar">
        <i style={{ width: `${share(value, most)}%` }} />
      </span>
    </span>
  );
}

function Shift({
  value,
  noise,
  of,
}: {
  value: number;
  noise: boolean;
  of: Comparison;
}): JSX.Element {
  if (noise || Math.abs(value) < LEAST_CHANGE) {
    return (
      <span class="faint" title={unchanged(of)}>
        ~ {changeText(value, of)}
      </span>
    );
  }
  return <b class={value > 0 ? "grew" : "shrank"}>{changeText(value, of)}</b>;
}

/** Of an own function, or of the stacks that have none. Those lack a row among all functions. */
export type OwnRow = Caller & { whole?: TopRow };

function measure<Row>(
  column: Pick<Column<Row>, "key" | "title" | "hint">,
  of: Metadata,
  rows: Row[],
  value: (row: Row) => number | undefined,
): Column<Row> {
  const most = rows.reduce((largest, row) => Math.max(largest, value(row) ?? 0), 0);
  return {
    ...column,
    value: (row) => value(row) ?? 0,
    cell(row) {
      const part = value(row);
      if (part === undefined) return;
      return (
        <Bar
          value={share(part, of.total)}
          most={share(most, of.total)}
          text={amount(part, of.unit)}
        />
      );
    },
  };
}

const CALLER = {
  key: "caller",
  title: "With libraries",
  hint: "In the function itself and in what it calls, up to the next own function",
};
const SELF = { key: "self", title: "Self", hint: "In the function itself" };
const TOTAL = { key: "total", title: "Total", hint: "With everything that it calls" };

export const profileColumns = (of: Metadata, rows: TopRow[]): Column<TopRow>[] => [
  measure(SELF, of, rows, (row) => row.self),
  measure(TOTAL, of, rows, (row) => row.total),
];

export const ownColumns = (of: Metadata, rows: OwnRow[]): Column<OwnRow>[] => [
  measure(CALLER, of, rows, (row) => row.value),
  measure(SELF, of, rows, (row) => row.whole?.self),
  measure(TOTAL, of, rows, (row) => row.whole?.total),
];

/** Any real change comes before all noise. A share moves by at most 100 points. */
const rank = (change: number, noise: boolean): number => Math.abs(change) + (noise ? 0 : 100);

/** The base's figure and the new one. */
export function Pair({ of: [before, after] }: { of: string[] }): JSX.Element {
  return (
    <>
      <span class="faint">{before} →</span> {after}
    </>
  );
}

const loads = (values: (number | null)[], { load_unit }: Comparison): JSX.Element => (
  <Pair of={values.map((each) => bareLoad(each ?? 0, load_unit))} />
);

const measureText = ({ by, load_unit }: Comparison): string =>
  by === "share" ? "Points of share" : `In ${loadName(load_unit)} for each instance`;

const hasLoads = ({ base, new: next }: Comparison): boolean =>
  base.load_per_instance !== null && next.load_per_instance !== null;

type Moved = Pick<Change, "base_load" | "new_load" | "change" | "within_noise">;

/** For what a function spends itself, which is `what` and lies `where`. */
function movedColumns(of: Comparison, what: string, where: string): Column<Moved>[] {
  const change: Column<Moved> = {
    key: "change",
    title: `${what} change`,
    hint: `${measureText(of)}, ${where}`,
    value: (row) => rank(row.change, row.within_noise),
    cell: (row) => <Shift value={row.change} noise={row.within_noise} of={of} />,
  };
  const rate: Column<Moved> = {
    key: "cores",
    title: `${what}, in ${loadName(of.load_unit)}`,
    hint: "For each instance. Unlike a share, it does not move when other functions do.",
    value: (row) => row.new_load ?? 0,
    cell: (row) => loads([row.base_load, row.new_load], of),
  };
  return hasLoads(of) ? [change, rate] : [change];
}

function totalColumns(of: Comparison): Column<Change>[] {
  return [
    {
      key: "total_change",
      title: "Total change",
      hint: `${measureText(of)}, with everything that it calls`,
      value: (row) => rank(row.total_change, row.total_within_noise),
      cell: (row) => <Shift value={row.total_change} noise={row.total_within_noise} of={of} />,
    },
    {
      ...TOTAL,
      value: (row) => row.new_total_percent,
      cell: (row) =>
        of.by === "share" ? (
          <Pair of={[row.base_total_percent, row.new_total_percent].map(percent)} />
        ) : (
          loads([row.base_total_load, row.new_total_load], of)
        ),
    },
  ];
}

export function diffColumns(of: Comparison): Column<Change>[] {
  const [change, ...rate] = movedColumns(of, "Self", "in the function itself");
  const shares: Column<Change> = {
    ...SELF,
    title: of.by === "share" ? "Self" : "Self, as a share",
    value: (row) => row.new_percent,
    cell: (row) => <Pair of={[row.base_percent, row.new_percent].map(percent)} />,
  };
  return [change!, shares, ...rate, ...totalColumns(of)];
}

export type OwnChange = CallerChange & { whole?: Change };

export const ownDiffColumns = (of: Comparison): Column<OwnChange>[] => [
  ...movedColumns(of, "Own", "in the function itself and the libraries that it calls"),
  ...totalColumns(of).map((column): Column<OwnChange> => ({
    ...column,
    value: ({ whole }) => (whole ? column.value(whole) : 0),
    cell: ({ whole }) => whole && column.cell(whole),
  })),
];
