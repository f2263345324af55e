import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const GAP = 14;

/** Beside a point of the viewport, and always inside it. */
export function Tooltip({
  x,
  y,
  children,
}: {
  x: number;
  y: number;
  children: ComponentChildren;
}): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { offsetWidth: width, offsetHeight: height, style } = element.current!;
    const below = y + GAP + height < innerHeight;
    style.left = `${Math.max(Math.min(x + GAP, innerWidth - width - 2 * GAP), 0)}px`;
    style.top = `${Math.max(below ? y + GAP : y - GAP - height, 0)}px`;
  });
  return (
    <div class="tooltip" role="tooltip" ref={element}>
      {children}
    </div>
  );
}
