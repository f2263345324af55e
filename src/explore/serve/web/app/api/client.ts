// Requests to the public API, and the token that they carry.

import { recall, remember } from "../storage";

export type Params = Record<string, string | string[] | undefined>;

export interface Details {
  reason?: string;
  side?: string;
  nearest?: string;
  types?: string;
  last_sample?: string;
  max_window_seconds?: number;
  retention_seconds?: number;
  earliest?: string;
  tier?: string;
}

/** The code for a request that got no answer from Wick itself. */
export const UNREACHABLE = "UNREACHABLE";

export class Problem extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly details: Details = {},
  ) {
    super(message);
  }
}

export const EXPIRED = "PROFILING_TIER_RETENTION_EXCEEDED";

/** The browser's own errors say nothing of use: it keeps the cause of a failed request to itself. */
export const asProblem = (error: unknown): Problem =>
  error instanceof Problem ? error : new Problem(UNREACHABLE, "no answer came from Wick");

// For this tab alone, and in no URL that the page makes.
let token = recall("sessionStorage", "token");

export const hasToken = (): boolean => token !== "";

export function setToken(text: string): void {
  token = text;
  remember("sessionStorage", "token", text);
}

/** Moves the token out of a link that `wick serve` printed. Returns whether there was one. */
function takeTokenFromLink(): boolean {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  setToken(given);
  history.replaceState(history.state, "", location.pathname + location.search);
  return true;
}

takeTokenFromLink();
// A link that differs only after the # does not load the page again.
addEventListener("hashchange", () => {
  if (takeTokenFromLink()) location.reload();
});

export function queryString(params: Params): string {
  const query = new URLSearchParams();
  for (const [name, given] of Object.entries(params)) {
    for (const value of [given].flat()) if (value) query.append(name, value);
  }
  return query.toString().replaceAll("%3A", ":");
}

export async function request(
  route: string,
  params: Params,
  signal?: AbortSignal,
): Promise<Response> {
  // Relative, so that a proxy may serve Wick under any path.
  const reply = await fetch(`api/v1/${route}?${queryString(params)}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal,
  });
  if (reply.ok) return reply;
  const body = (await reply.json().catch(() => null)) as { error?: Partial<Problem> } | null;
  if (!body?.error?.code)
    throw new Problem(UNREACHABLE, `HTTP ${reply.status} came in place of an answer from Wick`);
  throw new Problem(body.error.code, body.error.message ?? "", body.error.details);
}
