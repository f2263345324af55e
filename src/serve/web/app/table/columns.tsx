// The table's columns, for a profile and for a comparison.

import type { ComponentChildren, JSX } from "preact";

import type { Change, Metadata, TopRow } from "../api/types";
import { amount, cores, percent, points, rateName, share } from "../format";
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

export function Shift({ value, noise }: { value: number; noise: boolean }): JSX.Element {
  if (noise || Math.abs(value) < LEAST_CHANGE) {
    return (
      <span class="faint" title="Unchanged, or within sampling noise">
        ~ {points(value)}
      </span>
    );
  }
  return <b class={value > 0 ? "grew" : "shrank"}>{points(value)}</b>;
}

export function profileColumns({ unit }: Metadata, mostSelf: number): Column<TopRow>[] {
  return [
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

export function diffColumns(metadata: Metadata, withCores: boolean): Column<Change>[] {
  const rate: Column<Change> = {
    key: "cores",
    title: `Self, in ${rateName(metadata)}`,
    hint: "For each instance. Unlike a share, it does not move when other functions do.",
    value: (row) => row.new_cores ?? 0,
    cell: (row) => pair(cores(row.base_cores ?? 0, 3), cores(row.new_cores ?? 0, 3)),
  };
  return [
    {
      key: "change",
      title: "Self change",
      hint: "Points of share, in the function itself",
      value: (row) => rank(row.change, row.within_noise),
      cell: (row) => <Shift value={row.change} noise={row.within_noise} />,
    },
    {
      key: "self",
      title: "Self",
      hint: "In the function itself",
      value: (row) => row.new_percent,
      cell: (row) => pair(percent(row.base_percent), percent(row.new_percent)),
    },
    ...(withCores ? [rate] : []),
    {
      key: "total_change",
      title: "Total change",
      hint: "Points of share, with everything that it calls",
      value: (row) => rank(row.total_change, row.total_within_noise),
      cell: (row) => <Shift value={row.total_change} noise={row.total_within_noise} />,
    },
    {
      key: "total",
      title: "Total",
      hint: "With everything that it calls",
      value: (row) => row.new_total_percent,
      cell: (row) => pair(percent(row.base_total_percent), percent(row.new_total_percent)),
    },
  ];
}
