import type { JSX } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";

import type { Answer } from "../api/types";
import { count, printable } from "../format";
import { Chip, Segments } from "../shell/controls";
import { type FramesChoice, FramesPicker } from "../shell/frames";
import { Dark } from "../shell/theme";
import type { Navigation } from "../view";
import { Breadcrumb } from "./breadcrumb";
import { paletteFor } from "./colours";
import { FlameGraph, focusGraph, type GraphActions } from "./flame_graph";
import type { Measure, Scene } from "./layout";
import { Legend } from "./legend";
import { relativesOf } from "./relatives";
import { findMatches, namePattern, searchPattern } from "./search";
import { SearchBox } from "./search_box";
import { buildTree, findZoom, totalsOf, type Tree, zoomKey } from "./tree";

const ONE_COLUMN: Measure[] = ["weight"];
const TWO_COLUMNS: Measure[] = ["baseTotal", "total"];
/** Each one lengthens the address. */
const MAX_UNFOLDED = 100;

export interface AnswerProps extends Navigation {
  answer: Answer;
  frames: FramesChoice;
  /** Drops the stacks that match a pattern. A saved file cannot. */
  hide?: (pattern: string) => void;
}

/** The zoom, fold and search of one of the trees on show. */
function useScene(tree: Tree | undefined, { answer, view }: AnswerProps, fold: boolean): Scene {
  const { frames } = answer.flamegraph;
  const { search, zoom: key, unfold } = view;
  const matches = useMemo(() => tree && findMatches(tree, frames, search), [tree, frames, search]);
  const zoom = useMemo(() => tree && findZoom(tree, key), [tree, key]);
  return useMemo(
    () => ({ zoom, matches, fold, unfolded: new Set(unfold) }),
    [zoom, matches, fold, unfold],
  );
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
    if (takesFocus.current) focusGraph();
    takesFocus.current = false;
  }, [relatives]);

  const zoomed = relatives ? (callers.zoom ?? callees.zoom) : whole.zoom;
  // The frames that were zoomed into on the way here. Going back leads to the nearest above.
  const visited = useRef(new Set<string>()).current;
  const actions: GraphActions = {
    zoom(call) {
      if (!view.zoom) visited.clear();
      visited.add(view.zoom);
      go({ zoom: zoomKey(call) });
    },
    back() {
      let above = zoomed?.parent;
      while (above && !visited.has(zoomKey(above))) above = above.parent;
      visited.delete(view.zoom);
      go({ zoom: zoomKey(above) });
    },
    unfold: (call) => go({ unfold: [...view.unfold, zoomKey(call)].slice(-MAX_UNFOLDED) }),
    focus(name) {
      takesFocus.current = true;
      go({ function: name, zoom: "" });
    },
    hide: hide && ((name) => hide(namePattern(name))),
  };

  const { frames, pruned, nodes } = answer.flamegraph;
  const comparing = Boolean(look.totals.base);
  const split = comparing && view.layout === "split";
  const shared = { look, actions, measures: split ? TWO_COLUMNS : ONE_COLUMN };
  return (
    <section class="card" id="graph" aria-label="Graph">
      <header>
        <h2>Flame graph</h2>
        <FramesPicker go={go} frames={props.frames} />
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
          title="Show runs of frames that do little but call the next as one row. Own code is never folded."
        >
          <input
            type="checkbox"
            checked={fold}
            onChange={() => go({ fold: fold ? "false" : "", unfold: [] })}
          />
          Fold
        </label>
        <span class="spacer" />
        {hide && Boolean(whole.matches?.frames.size) && (
          <button class="small" onClick={() => hide(searchPattern(view.search, frames))}>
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
      <Breadcrumb zoom={zoomed} actions={actions} />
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
