// The table's columns, for a profile and for a comparison.

import type { ComponentChildren, JSX } from "preact";

import type { Change, Metadata, TopRow } from "../api/types";
import { amount, cores, percent, points, rateName } from "../format";
import { LEAST_CHANGE } from "../graph/colours";

export interface Column<Row> {
  /** The value of `sort` in a URL. */
  key: string;
  title: string;
  hint: string;
  value(row: Row): number;
  cell(row: Row): ComponentChildren;
}

export function Bar({ value, text }: { value: number; text: string }): JSX.Element {
  return (
    <span class="measure">
      <span class="faint">{text}</span> <b>{percent(value)}</b>
      <span class="bar">
        <i style={{ width: `${value}%` }} />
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

export function profileColumns({ unit }: Metadata): Column<TopRow>[] {
  return [
    {
      key: "self",
      title: "Self",
      hint: "In the function itself",
      value: (row) => row.self,
      cell: (row) => <Bar value={row.self_percent} text={amount(row.self, unit)} />,
    },
    {
      key: "total",
      title: "Total",
      hint: "With everything that it calls",
      value: (row) => row.total,
      cell: (row) => <Bar value={row.total_percent} text={amount(row.total, unit)} />,
    },
  ];
}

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
    cell: (row) => pair(cores(row.base_cores ?? 0), cores(row.new_cores ?? 0)),
  };
  return [
    {
      key: "change",
      title: "Self change",
      hint: "Points of share, in the function itself",
      value: (row) => Math.abs(row.change),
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
      value: (row) => Math.abs(row.total_change),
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
