import type { JSX } from "preact";

import { printable } from "../format";
import { focusGraph, type GraphActions } from "./flame_graph";
import { shortName } from "./paint";
import { type Call, pathTo } from "./tree";

const NEAREST_CALLERS = 3;

export function Breadcrumb({ zoom, actions }: { zoom?: Call; actions: GraphActions }): JSX.Element {
  if (!zoom) return <p class="breadcrumb faint">Click a frame to zoom in, and again to go back.</p>;
  const path = pathTo(zoom);
  const firstShown = path.length - 1 - NEAREST_CALLERS;
  const { name } = zoom.frame;
  // The button may go, and the keys that follow are meant for the graph.
  const zoomOut = (call: Call): void => {
    actions.zoom(call);
    focusGraph();
  };
  return (
    <div class="breadcrumb">
      <nav aria-label="Zoom">
        {path.map((call, at) => {
          if (at > 0 && at < firstShown) return at === 1 && <span class="gap">…</span>;
          return (
            <button
              key={call.id}
              class="link clip"
              title={printable(call.frame.name)}
              aria-current={call === zoom}
              onClick={() => zoomOut(call)}
            >
              {printable(shortName(call.frame))}
            </button>
          );
        })}
      </nav>
      <button class="small" onClick={() => actions.focus(name)}>
        Callers and callees
      </button>
      {actions.hide && (
        <button class="small" onClick={() => actions.hide?.(name)}>
          Hide these stacks
        </button>
      )}
    </div>
  );
}
