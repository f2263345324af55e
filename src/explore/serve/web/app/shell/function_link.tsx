import type { JSX } from "preact";

import type { Place } from "../api/types";
import { briefPlace, placeText, printable } from "../format";
import type { Go } from "../view";

export function showInGraph(name: string, go: Go): void {
  go({ function: name, zoom: "" });
  document.getElementById("graph")?.scrollIntoView();
}

export function FunctionLink({ name, go }: { name: string; go: Go }): JSX.Element {
  return (
    <button
      class="link name clip"
      title={`${printable(name)}: show callers and callees`}
      onClick={() => showInGraph(name, go)}
    >
      {printable(name)}
    </button>
  );
}

export function Line({ place }: { place?: Place }): JSX.Element | null {
  if (!place?.line) return null;
  return (
    <span class="place line clip" title={placeText(place)}>
      {briefPlace(place)}
    </span>
  );
}
