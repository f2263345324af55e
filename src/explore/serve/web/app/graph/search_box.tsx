import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { queryString } from "../api/client";
import { count, percent, share } from "../format";
import type { Navigation } from "../view";
import type { Matches } from "./search";
import type { Totals } from "./tree";

interface Props extends Navigation {
  matches?: Matches;
  totals: Totals;
  pruned: boolean;
}

function summary(
  { frames, total, baseTotal }: Matches,
  { base, next }: Totals,
  pruned: boolean,
): string {
  if (frames.size === 0) return "No match";
  const before = base ? `${percent(share(baseTotal, base.total))} → ` : "";
  const after = percent(share(total, next.total));
  return `${count(frames.size, "function")} · ${pruned ? "at least " : ""}${before}${after}`;
}

export function SearchBox({ view, go, matches, totals, pruned }: Props): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  // One step of history for a search, and not one for each letter. Any other step ends it.
  const typed = useRef<string>();
  if (typed.current !== queryString(view)) typed.current = undefined;
  const type = (search: string): void => {
    go({ search }, search && typed.current ? "replace" : undefined);
    typed.current = search && queryString({ ...view, search });
  };
  useEffect(() => {
    const jump = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      field.current?.focus();
      field.current?.select();
    };
    addEventListener("keydown", jump);
    return () => removeEventListener("keydown", jump);
  }, []);
  return (
    <>
      <output class="matches" aria-label="Matches">
        {matches && summary(matches, totals, pruned)}
      </output>
      <input
        ref={field}
        class="search"
        type="search"
        aria-label="Search functions"
        placeholder="Search functions  ( / )"
        spellcheck={false}
        maxLength={1000}
        value={view.search}
        onInput={(event) => type(event.currentTarget.value)}
        onBlur={() => (typed.current = undefined)}
      />
    </>
  );
}
