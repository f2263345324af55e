import type { JSX } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";

import type { Answer } from "../api/types";
import { count, printable } from "../format";
import { Chip, Segments } from "../shell/controls";
import { Dark } from "../shell/theme";
import type { Navigation } from "../view";
import { Breadcrumb } from "./breadcrumb";
import { paletteFor } from "./colours";
import { FlameGraph, type GraphActions } from "./flame_graph";
import type { Measure, Scene } from "./layout";
import { Legend } from "./legend";
import { relativesOf } from "./relatives";
import { findMatches, namePattern, searchPattern } from "./search";
import { SearchBox } from "./search_box";
import { buildTree, findZoom, totalsOf, type Tree, zoomKey } from "./tree";

const ONE_COLUMN: Measure[] = ["weight"];
const TWO_COLUMNS: Measure[] = ["baseTotal", "total"];

export interface AnswerProps extends Navigation {
  answer: Answer;
  /** Drops the stacks that match a pattern. A saved file cannot. */
  hide?: (pattern: string) => void;
}

/** The zoom, fold and search of one of the trees on show. */
function useScene(tree: Tree | undefined, { answer, view }: AnswerProps, fold: boolean): Scene {
  const { frames } = answer.flamegraph;
  const { search, zoom: key } = view;
  const matches = useMemo(() => tree && findMatches(tree, frames, search), [tree, frames, search]);
  const zoom = useMemo(() => tree && findZoom(tree, key), [tree, key]);
  return useMemo(() => ({ zoom, matches, fold }), [zoom, matches, fold]);
}

export function GraphPanel(props: AnswerProps): JSX.Element {
  const { answer, view, go, hide } = props;
  const dark = useContext(Dark);
  const tree = useMemo(() => buildTree(answer), [answer]);
  const look = useMemo(
    () => ({ palette: paletteFor(dark, tree), totals: totalsOf(answer) }),
    [dark, answer, tree],
  );
  const relatives = useMemo(
    () => (view.function ? relativesOf(tree, view.function) : undefined),
    [tree, view.function],
  );
  const fold = view.fold !== "false";
  const whole = useScene(tree, props, fold);
  const callers = useScene(relatives?.callers, props, fold);
  const callees = useScene(relatives?.callees, props, fold);

  // The graph or button that had the keyboard's focus is gone once callers and callees are shown.
  const takesFocus = useRef(false);
  useLayoutEffect(() => {
    const graph = document.querySelector<HTMLElement>(".relatives .flame:last-child");
    if (takesFocus.current) graph?.focus({ preventScroll: true });
    takesFocus.current = false;
  }, [relatives]);

  // Where each zoom came from, for the click that undoes it.
  const origins = useRef(new Map<string, string>()).current;
  const actions: GraphActions = {
    zoom(call) {
      if (!view.zoom) origins.clear();
      const key = zoomKey(call);
      if (!origins.has(key)) origins.set(key, view.zoom);
      go({ zoom: key });
    },
    back() {
      go({ zoom: origins.get(view.zoom) ?? "" });
      origins.delete(view.zoom);
    },
    unfold: () => go({ fold: "false" }),
    focus(name) {
      takesFocus.current = true;
      go({ function: name, zoom: "" });
    },
    hide: hide && ((name) => hide(namePattern(name))),
  };

  const { pruned, nodes } = answer.flamegraph;
  const comparing = Boolean(look.totals.base);
  const split = comparing && view.layout === "split";
  const shared = { look, actions, measures: split ? TWO_COLUMNS : ONE_COLUMN };
  return (
    <section class="card" id="graph" aria-label="Graph">
      <header>
        <h2>Flame graph</h2>
        {comparing && (
          <Segments
            label="Layout"
            value={split ? "split" : ""}
            options={[
              ["", "One graph"],
              ["split", "Side by side"],
            ]}
            onChange={(layout) => go({ layout })}
          />
        )}
        <label
          class="check"
          title="Show runs of frames that do little but call the next as one row"
        >
          <input
            type="checkbox"
            checked={fold}
            onChange={() => go({ fold: fold ? "false" : "" })}
          />
          Fold
        </label>
        <span class="spacer" />
        {hide && Boolean(whole.matches?.frames.size) && (
          <button class="small" onClick={() => hide(searchPattern(view.search))}>
            Hide matches
          </button>
        )}
        <SearchBox
          view={view}
          go={go}
          matches={whole.matches}
          totals={look.totals}
          pruned={pruned}
        />
      </header>
      {view.function && (
        <p class="focus">
          <Chip
            kind="Callers and callees of"
            text={view.function}
            onRemove={() => go({ function: "", zoom: "" })}
          />
          {!relatives && `${printable(view.function)} is not in this graph, so all of it is shown.`}
        </p>
      )}
      <Breadcrumb
        zoom={relatives ? (callers.zoom ?? callees.zoom) : whole.zoom}
        actions={actions}
      />
      {split && (
        <div class="columns">
          <h3>Base</h3>
          <h3>New</h3>
        </div>
      )}
      {relatives ? (
        <div class="relatives">
          <h3>Callers</h3>
          <FlameGraph label="Callers" tree={relatives.callers} scene={callers} upward {...shared} />
          <h3>Callees</h3>
          <FlameGraph label="Callees" tree={relatives.callees} scene={callees} {...shared} />
        </div>
      ) : (
        <FlameGraph label="Flame graph" tree={tree} scene={whole} {...shared} />
      )}
      <Legend tree={tree} look={look} />
      {pruned && (
        <p class="note">
          The graph has only the widest {count(nodes.length, "node")}, so searches, callers and
          callees may read low. The table counts everything.
        </p>
      )}
    </section>
  );
}
