import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** While `open`, calls `close` when the pointer is pressed or the focus moves outside `root`. */
export function useDismissal(root: RefObject<HTMLElement>, open: boolean, close: () => void): void {
  useLayoutEffect(() => {
    if (!open) return;
    const leave = ({ target }: Event): void => {
      if (!root.current?.contains(target as Node)) close();
    };
    const control = new AbortController();
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, leave, { signal: control.signal });
    }
    return () => control.abort();
  }, [root, open, close]);
}
