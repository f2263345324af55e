import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { isOwn } from "../api/types";
import { Tooltip } from "../shell/tooltip";
import { useSize } from "../shell/use_size";
import { FrameDetails } from "./frame_details";
import { type Box, divide, type Measure, neighbour, place, ROW_HEIGHT, type Scene } from "./layout";
import { type Look, paint } from "./paint";
import type { Call, Tree } from "./tree";

const COLUMN_GAP = 16;
const ARROWS = new Map<string, [rows: number, across: number]>([
  ["ArrowUp", [-1, 0]],
  ["ArrowDown", [1, 0]],
  ["ArrowLeft", [0, -1]],
  ["ArrowRight", [0, 1]],
]);

export interface GraphActions {
  zoom(call: Call): void;
  back(): void;
  unfold(call: Call): void;
  focus(name: string): void;
  hide?(name: string): void;
}

/** Gives the keyboard to the graph, or to the callees where there are two. */
export const focusGraph = (): void =>
  [...document.querySelectorAll<HTMLElement>(".flame")].at(-1)?.focus({ preventScroll: true });

interface Props {
  label: string;
  tree: Tree;
  /** One column for each. */
  measures: Measure[];
  scene: Scene;
  look: Look;
  actions: GraphActions;
  /** For callers: the root is at the bottom. */
  upward?: boolean;
}

/** The box under the pointer, or under the keyboard's cursor. */
interface Cursor {
  call: Call;
  column: number;
  pointer?: { x: number; y: number };
}

export function FlameGraph(props: Props): JSX.Element {
  const { label, tree, measures, scene, look, actions, upward = false } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(scroller);
  const [scrolled, setScrolled] = useState(0);
  const [cursor, setCursor] = useState<Cursor>();

  const cells = useMemo(() => measures.map((each) => divide(tree, each)), [tree, measures]);
  const pitch = (size.width + COLUMN_GAP) / cells.length;
  const boxes = useMemo(
    () => cells.flatMap((root, at) => place(root, at * pitch, pitch - COLUMN_GAP, scene)),
    [cells, pitch, scene],
  );
  // While zoomed it never shrinks, so that the frame that was clicked stays under the pointer.
  const rowCount = useRef(0);
  const rows = (rowCount.current = useMemo(
    () =>
      boxes.reduce((most, box) => Math.max(most, box.row + 1), scene.zoom ? rowCount.current : 1),
    [boxes, scene.zoom],
  ));
  const offsetOf = (row: number): number => (upward ? rows - 1 - row : row) * ROW_HEIGHT;

  useLayoutEffect(() => {
    const topOf = (row: number): number => (upward ? rows - 1 - row : row) * ROW_HEIGHT - scrolled;
    if (canvas.current)
      paint(canvas.current, size, boxes, topOf, { ...look, matches: scene.matches });
  }, [boxes, look, scene.matches, size, scrolled, rows, upward]);

  const reveal = (row: number, context = 0): void => {
    const view = scroller.current!;
    const top = offsetOf(row);
    if (top >= view.scrollTop && top + ROW_HEIGHT <= view.scrollTop + view.clientHeight) return;
    const atEnd = context ? upward : top > view.scrollTop;
    view.scrollTop = atEnd ? top + ROW_HEIGHT - view.clientHeight + context : top - context;
  };
  // After a link, Back or a search, what matters may be out of sight.
  const target = boxes.find((box) => box.call === scene.zoom && !box.folded)?.row;
  const match = useMemo(() => {
    const found = boxes.filter((box) => !box.above && scene.matches?.frames.has(box.call.frame));
    return found.sort((a, b) => b.width - a.width)[0]?.row;
  }, [boxes, scene.matches]);
  const wanted = match ?? target ?? (upward ? 0 : undefined);
  useLayoutEffect(() => {
    if (wanted !== undefined) reveal(wanted, 2 * ROW_HEIGHT);
    // eslint-disable-next-line react-hooks/exhaustive-deps -- and not when the user scrolls
  }, [tree, wanted, rows]);

  // A framework's calls may fill the height before the program's own begin.
  const isLaidOut = size.width > 0;
  useLayoutEffect(() => {
    const own = boxes.filter((box) => isOwn(box.call.frame)).sort((a, b) => b.width - a.width)[0];
    if (own && wanted === undefined) reveal(own.row, 4 * ROW_HEIGHT);
    // eslint-disable-next-line react-hooks/exhaustive-deps -- only as a graph opens
  }, [tree, isLaidOut]);

  const columnOf = (x: number): number => Math.floor((x + 1) / pitch);
  const current =
    cursor && boxes.find((box) => box.call === cursor.call && columnOf(box.x) === cursor.column);

  const boxAt = (event: MouseEvent): Box | undefined => {
    const bounds = canvas.current!.getBoundingClientRect();
    const x = event.clientX - bounds.left;
    const top = Math.floor((event.clientY - bounds.top + scrolled) / ROW_HEIGHT) * ROW_HEIGHT;
    return boxes.find((box) => offsetOf(box.row) === top && x >= box.x && x < box.x + box.width);
  };
  const choose = (box?: Box): void => {
    if (box?.folded) actions.unfold(box.call);
    else if (box && box.call === scene.zoom) actions.back();
    else if (box) actions.zoom(box.call);
  };
  const moveTo = (box?: Box): void => {
    if (!box) return;
    setCursor({ call: box.call, column: columnOf(box.x) });
    reveal(box.row);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS.get(event.key);
    const name = current?.call.parent && !current.folded ? current.call.frame.name : undefined;
    if (arrow && current)
      moveTo(neighbour(boxes, current, upward ? -arrow[0] : arrow[0], arrow[1]));
    else if (arrow) moveTo(boxes.find((box) => box.row === (target ?? 0)));
    else if (event.key === "Enter" || event.key === " ") choose(current);
    else if (event.key === "Escape") actions.back();
    else if (event.key === "f" && name) actions.focus(name);
    else if (event.key === "h" && name) actions.hide?.(name);
    else return;
    event.preventDefault();
  };

  const anchor = (box: Box): { x: number; y: number } => {
    const bounds = canvas.current!.getBoundingClientRect();
    return {
      x: bounds.left + box.x,
      y: bounds.top + offsetOf(box.row) - scrolled + ROW_HEIGHT / 2,
    };
  };
  const isEmpty = (column: number): boolean => !boxes.some((box) => columnOf(box.x) === column);
  return (
    <div
      class="flame"
      ref={scroller}
      tabIndex={0}
      role="application"
      aria-label={label}
      aria-description="Arrows move, Enter zooms, Escape goes back, F focuses, H hides."
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
      onBlur={() => setCursor(undefined)}
    >
      <div class="flame-rows" style={{ height: rows * ROW_HEIGHT }}>
        <canvas
          ref={canvas}
          style={{ ...size, cursor: current && "pointer" }}
          onClick={(event) => choose(boxAt(event))}
          onMouseLeave={() => setCursor(undefined)}
          onMouseMove={(event) => {
            const box = boxAt(event);
            const pointer = { x: event.clientX, y: event.clientY };
            setCursor(box && { call: box.call, column: columnOf(box.x), pointer });
          }}
        />
        {current && (
          <div
            class="flame-cursor"
            style={{ left: current.x, top: offsetOf(current.row), width: current.width }}
          />
        )}
        {size.width > 0 &&
          measures.map(
            (measure, at) =>
              isEmpty(at) && (
                <p key={measure} class="flame-absent" style={{ left: at * pitch, top: scrolled }}>
                  This side has no such stack.
                </p>
              ),
          )}
      </div>
      <div aria-live="polite">
        {current && (
          <Tooltip {...(cursor.pointer ?? anchor(current))}>
            <FrameDetails box={current} totals={look.totals} withSelf={!upward} />
          </Tooltip>
        )}
      </div>
    </div>
  );
}
