import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { type Answered, ask } from "./ask";
import { asProblem, type Params, type Problem } from "./client";

export interface Query<T> {
  /** While `loading`, the answer to the question before. */
  data?: T;
  problem?: Problem;
  loading: boolean;
}

/** Calls `load` whenever `key` changes, and cancels the call before. With no key it waits. */
export function useLoad<T>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<T>,
): Query<T> {
  const [last, setLast] = useState<{ key?: string; data?: T; problem?: Problem }>({});
  const latest = useRef(load);
  latest.current = load;
  useLayoutEffect(() => {
    if (key === null) return;
    const control = new AbortController();
    latest.current(control.signal).then(
      (data) => control.signal.aborted || setLast({ key, data }),
      (error) => control.signal.aborted || setLast({ key, problem: asProblem(error) }),
    );
    return () => control.abort();
  }, [key]);
  const loading = last.key !== key;
  return { data: last.data, problem: loading ? undefined : last.problem, loading };
}

/** A change of `turn` asks the same question again. */
export function useQuery<T>(
  route: string,
  params: Params | null,
  turn: number,
): Query<Answered<T>> {
  const key = params && JSON.stringify([route, params, turn]);
  return useLoad(key, (signal) => ask<T>(route, params ?? {}, signal));
}
