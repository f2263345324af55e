// Figures, times and other people's names, as the page writes them.

import type { Comparison, Place } from "./api/types";
import { ABSENT } from "./view";

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const figure = (value: number): string =>
  (Math.abs(value) >= 1000 ? whole : significant).format(value);

type Scale = [factor: number, name: string][];

const SCALES = new Map<string, Scale>([
  [
    "nanoseconds",
    [
      [1, "ns"],
      [1e3, "µs"],
      [1e6, "ms"],
      [1e9, "s"],
      [60e9, "min"],
      [3600e9, "h"],
    ],
  ],
  ["bytes", ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, power) => [1024 ** power, name])],
]);

/** By the API's `unit`, whatever the profile's type. */
export function amount(value: number, unit: string): string {
  if (value === 0) return "0";
  const steps = SCALES.get(unit)?.filter(([factor], at) => at === 0 || factor <= value);
  const [factor, name] = steps?.at(-1) ?? [1, unit === "count" ? "" : unit];
  return `${figure(value / factor)} ${name}`.trim();
}

export const share = (part: number, all: number): number => (all ? (100 * part) / all : 0);

export const percent = (value: number): string =>
  value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;

export const points = (value: number): string =>
  Math.abs(value) < 0.05 ? "0.0" : `${value > 0 ? "+" : "−"}${Math.abs(value).toFixed(1)}`;

const twoDigits = new Intl.NumberFormat("en", {
  minimumSignificantDigits: 2,
  maximumSignificantDigits: 2,
});

function cores(value: number): string {
  if (value === 0) return "0";
  return value < 0.1 ? twoDigits.format(value) : value.toFixed(value < 100 ? 2 : 0);
}

/** By the API's `load_unit`, which is left out where it is only a word. */
export function bareLoad(value: number, unit: string): string {
  if (unit === "cores") return cores(value);
  if (unit === "bytes/s") return value === 0 ? "0" : `${amount(value, "bytes")}/s`;
  return SCALES.has(unit) ? amount(value, unit) : figure(value);
}

export function load(value: number, unit: string): string {
  const text = bareLoad(value, unit);
  if (unit === "threads" && text === "1") return "1 thread";
  return /^(bytes|nanoseconds$|count$)/.test(unit) ? text : `${text} ${unit}`;
}

/** "cores", "bytes a second". */
export const loadName = (unit: string): string =>
  unit === "nanoseconds" ? "time" : unit.replace(/\/s$/, " a second");

/** A change as the API gives it: points of share, or percent of the base's load. */
export function changeText(change: number, { by, base, load_unit }: Comparison): string {
  if (by === "share") return points(change);
  const size = (Math.abs(change) / 100) * (base.load_per_instance ?? 0);
  return size === 0 ? "0" : `${change > 0 ? "+" : "−"}${bareLoad(size, load_unit)}`;
}

/** Only a count of samples gives a margin for noise. */
export const unchanged = ({ base, new: next }: Comparison): string =>
  base.samples && next.samples ? "Unchanged, or within sampling noise" : "Unchanged";

export const count = (value: number, noun: string): string =>
  `${whole.format(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Escapes the characters that would hide or reorder what is around them. */
export const printable = (text: string): string =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const placeText = ({ file = "", line }: Place): string =>
  printable(line ? `${file || "line "}${file && ":"}${line}` : file);

export const projectName = (project: string): string =>
  project === ABSENT ? "No project" : printable(project);

/** The file's name without its folders. */
export const briefPlace = (place: Place): string => placeText(place).replace(/.*\//, "");

/** With only the last parts of a long path. */
export function shortPlace(place: Place): string {
  const parts = placeText(place).split("/");
  return (parts.length > 5 ? ["…", ...parts.slice(-4)] : parts).join("/");
}
