// The profile types, and what the page says and offers for each.

import type { View } from "./view";

const NAMES = new Map([
  ["cpu", "CPU"],
  ["offcpu", "Off-CPU"],
  ["wall", "Wall time"],
  ["contention", "Contention"],
  ["contention-count", "Contention count"],
  ["threads", "Threads"],
  ["memory-growth", "Memory growth"],
  ["alloc", "Allocations"],
  ["inuse", "Memory in use"],
]);

export const typeName = (type: string): string => NAMES.get(type) ?? type;

/** In the page's order, and without the types of other profilers, which cannot be asked for. */
export const knownTypes = (types: string[]): string[] =>
  [...NAMES.keys()].filter((type) => types.includes(type));

/** The most telling first. */
export const MEMORY_TYPES = ["inuse", "memory-growth", "alloc"];

export const mayBeIdle = (type: string): boolean => ["offcpu", "wall", "threads"].includes(type);

/** The time, labels and comparison stay. What belongs to the last type's graph does not. */
export const toType = (type: string, usual = "cpu"): Partial<View> => ({
  type: type === usual ? "" : type,
  zoom: "",
  by: "",
  ...(!mayBeIdle(type) && { hide_idle: "" }),
});

/** A service that used no CPU opens on a type that it has. */
export const typeFor = (view: View, types: string[]): Partial<View> =>
  !view.type && types[0] && !types.includes("cpu") ? toType(types[0]) : {};
