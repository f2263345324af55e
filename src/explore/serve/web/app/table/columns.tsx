// The table's columns, for a profile and for a comparison.

import type { ComponentChildren, JSX } from "preact";

import type { Change, Comparison, Profile, TopRow } from "../api/types";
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

export function Shift({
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

export function profileColumns({ metadata: { unit }, top, callers }: Profile): Column<TopRow>[] {
  const mostSelf = top[0]?.self_percent ?? 0;
  const called = new Map(callers.map((each) => [each.name, each]));
  const asCaller: Column<TopRow> = {
    key: "caller",
    title: "As the caller",
    hint: "In the function itself, and in the system's code that it calls",
    value: (row) => called.get(row.name)?.value ?? 0,
    cell(row) {
      const { value = 0, percent: part = 0 } = called.get(row.name) ?? {};
      return <Bar value={part} most={callers[0]?.percent ?? 0} text={amount(value, unit)} />;
    },
  };
  return [
    ...(callers.length > 0 ? [asCaller] : []),
    {
      key: "self",
      title: "Self",
      hint: "In the function itself",
      value: (row) => row.self,
      cell: (row) => <Bar value={row.self_percent} most={mostSelf} text={amount(row.self, unit)} />,
    },
    {
      key: "total",
      title: "Total",
      hint: "With everything that it calls",
      value: (row) => row.total,
      cell: (row) => <Bar value={row.total_percent} most={100} text={amount(row.total, unit)} />,
    },
  ];
}

/** Any real change comes before all noise. A share moves by at most 100 points. */
const rank = (change: number, noise: boolean): number => Math.abs(change) + (noise ? 0 : 100);

function pair(before: string, after: string): JSX.Element {
  return (
    <>
      <span class="faint">{before} →</span> {after}
    </>
  );
}

/** A function's total on both sides, as they are compared. */
export function totalsText(row: Change, { by, load_unit: unit }: Comparison): [string, string] {
  return by === "share"
    ? [percent(row.base_total_percent), percent(row.new_total_percent)]
    : [bareLoad(row.base_total_load ?? 0, unit), bareLoad(row.new_total_load ?? 0, unit)];
}

export function diffColumns(comparison: Comparison): Column<Change>[] {
  const { by, load_unit: unit, base, new: next } = comparison;
  const measure = by === "share" ? "Points of share" : `In ${loadName(unit)} for each instance`;
  const rate: Column<Change> = {
    key: "cores",
    title: `Self, in ${loadName(unit)}`,
    hint: "For each instance. Unlike a share, it does not move when other functions do.",
    value: (row) => row.new_load ?? 0,
    cell: (row) => pair(bareLoad(row.base_load ?? 0, unit), bareLoad(row.new_load ?? 0, unit)),
  };
  return [
    {
      key: "change",
      title: "Self change",
      hint: `${measure}, in the function itself`,
      value: (row) => rank(row.change, row.within_noise),
      cell: (row) => <Shift value={row.change} noise={row.within_noise} of={comparison} />,
    },
    {
      key: "self",
      title: by === "share" ? "Self" : "Self, as a share",
      hint: "In the function itself",
      value: (row) => row.new_percent,
      cell: (row) => pair(percent(row.base_percent), percent(row.new_percent)),
    },
    ...(base.load_per_instance !== null && next.load_per_instance !== null ? [rate] : []),
    {
      key: "total_change",
      title: "Total change",
      hint: `${measure}, with everything that it calls`,
      value: (row) => rank(row.total_change, row.total_within_noise),
      cell: (row) => (
        <Shift value={row.total_change} noise={row.total_within_noise} of={comparison} />
      ),
    },
    {
      key: "total",
      title: "Total",
      hint: "With everything that it calls",
      value: (row) => row.new_total_percent,
      cell: (row) => pair(...totalsText(row, comparison)),
    },
  ];
}
