// Times are milliseconds since 1970 here, and are shown in the browser's zone.

import type { Metadata } from "./api/types";
import { amount, count } from "./format";

export interface Interval {
  from: number;
  to: number;
}

export function intervalOf(span?: {
  from: string | null;
  to: string | null;
}): Interval | undefined {
  if (span?.from && span.to) return { from: Date.parse(span.from), to: Date.parse(span.to) };
}

/** The time that a load is averaged over, if that is clearly less than its range. */
export function partOfRange(seconds: number | null, metadata: Metadata): string {
  const range = intervalOf(metadata);
  const isPart =
    range && seconds && !metadata.peak && seconds * 1000 < 0.9 * (range.to - range.from);
  return isPart ? amount(seconds * 1e9, "nanoseconds") : "";
}

export const iso = (time: number): string => new Date(time).toISOString().replace(".000Z", "Z");

export const isoBounds = ({ from, to }: Interval): { from: string; to: string } => ({
  from: iso(from),
  to: iso(to),
});

export const isoRange = ({ from, to }: Interval): string => `${iso(from)}..${iso(to)}`;

/** RFC 3339, or Unix seconds or milliseconds. NaN for the API's other forms. */
export function parseTime(text: string): number {
  if (/^\d{12,13}(\.\d+)?$/.test(text)) return Number(text);
  if (/^\d{9,10}(\.\d+)?$/.test(text)) return Number(text) * 1000;
  return /T.*(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : NaN;
}

export function parseRange(text: string): Interval {
  const [from = "", to = ""] = text.split("..");
  return { from: parseTime(from), to: parseTime(to) };
}

const dayFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
const zoneFormat = new Intl.DateTimeFormat("en", { timeZoneName: "short" });

/** As a datetime-local field holds it. */
export const localText = (time: number): string =>
  new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);

export const day = (time: number): string => dayFormat.format(time);

export const clock = (time: number): string => localText(time).slice(11).replace(/:00$/, "");

export const preciseClock = (time: number): string =>
  localText(time).slice(11) + new Date(time).toISOString().slice(19, 23);

export const zone = (time: number): string =>
  zoneFormat.formatToParts(time).find((part) => part.type === "timeZoneName")?.value ?? "";

export const moment = (time: number): string => `${day(time)}, ${clock(time)} ${zone(time)}`;

export function intervalText({ from, to }: Interval): string {
  const end = day(from) === day(to) ? `${clock(to)} ${zone(to)}` : moment(to);
  return `${day(from)}, ${clock(from)} – ${end}`;
}

const UNITS = [
  [86_400, "d", "day"],
  [3600, "h", "hour"],
  [60, "m", "minute"],
  [1, "s", "second"],
] as const;

function largestUnit(seconds: number): (typeof UNITS)[number] {
  if (seconds === 86_400) return UNITS[1]; // "24 hours" reads better than "1 day"
  return UNITS.find(([size]) => seconds % size === 0) ?? UNITS[3];
}

/** As the API reads it: "15m". */
export function lengthParam(seconds: number): string {
  const [size, letter] = largestUnit(seconds);
  return `${seconds / size}${letter}`;
}

/** "15 minutes" */
export function lengthText(seconds: number): string {
  const [size, , noun] = largestUnit(seconds);
  return count(seconds / size, noun);
}

/** The seconds in one number and one unit, or NaN. */
export function parseLength(text: string): number {
  const unit = UNITS.find(([, letter]) => text.endsWith(letter));
  return unit && /^\d+.$/.test(text) ? parseInt(text) * unit[0] : NaN;
}

/** "hour", or "15 minutes", to follow "last". */
export const lastText = (seconds: number): string => lengthText(seconds).replace(/^1 /, "");

/** A start at the very edge of retention would be refused a moment later. */
export const lastingStart = ({ from, to }: Interval): number =>
  from + Math.ceil(Math.min((to - from) / 100, 600_000) / 1000) * 1000;
