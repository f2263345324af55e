// Queries that outlive the edge of a plan. A fixed range ages while it is on show or in a link.

import { type Interval, iso, isoRange, parseRange } from "../time";
import { asProblem, type Details, EXPIRED, type Params, request } from "./client";

/** For a range that once fitted the plan, and of which most is left. */
function whatIsLeft(params: Params, details: Details): Params | undefined {
  const earliest = Date.parse(details.earliest ?? "");
  const longest = (details.retention_seconds ?? 0) * 1000;
  const isCut = ({ from, to }: Interval): boolean =>
    from < earliest && earliest - from < to - earliest && to - from <= longest;
  const text = (name: string): string => String(params[name] ?? "");
  const whole = parseRange(`${text("from")}..${text("to")}`);
  const next = text("new") ? parseRange(text("new")) : whole;
  const before = { from: 2 * next.from - next.to, to: next.from };
  const precedes = details.side === "base" && !params.base && !params.last_deploy;
  const base = precedes && !params.surrounding ? before : parseRange(text("base"));
  const cuts = {
    ...(isCut(whole) && { from: iso(earliest) }),
    ...(isCut(base) && { base: isoRange({ ...base, from: earliest }) }),
    ...(params.new && isCut(next) && { new: isoRange({ ...next, from: earliest }) }),
  };
  return Object.keys(cuts).length > 0 ? { ...params, ...cuts } : undefined;
}

/** `cut` says that the start of a range had expired, and was left out. */
export async function requestWithinPlan(
  route: string,
  params: Params,
  signal?: AbortSignal,
): Promise<{ reply: Response; cut: boolean }> {
  try {
    return { reply: await request(route, params, signal), cut: false };
  } catch (error) {
    const { code, details } = asProblem(error);
    const left = code === EXPIRED && whatIsLeft(params, details);
    if (!left) throw error;
    return { reply: await request(route, left, signal), cut: true };
  }
}

export type Answered<T> = T & { cut: boolean };

export async function ask<T>(
  route: string,
  params: Params,
  signal: AbortSignal,
): Promise<Answered<T>> {
  const { reply, cut } = await requestWithinPlan(route, params, signal);
  return { ...((await reply.json()) as { data: T }).data, cut };
}
