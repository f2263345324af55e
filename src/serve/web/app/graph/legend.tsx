import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { percent, printable, share } from "../format";
import { KERNEL } from "./colours";
import type { Look } from "./paint";
import type { Tree } from "./tree";

const MAX_PACKAGES = 6;

/** The packages with the most self time, and the kernel whatever its rank. */
function busiestPackages(tree: Tree): [string, number][] {
  const sums = new Map<string, number>();
  for (const { frame, self } of tree.calls) {
    if (frame.package && self) sums.set(frame.package, (sums.get(frame.package) ?? 0) + self);
  }
  return [...sums]
    .sort((a, b) => b[1] - a[1])
    .filter(([name], rank) => rank < MAX_PACKAGES || name === KERNEL);
}

export function Legend({ tree, look }: { tree: Tree; look: Look }): JSX.Element {
  const { palette, totals } = look;
  const packages = useMemo(() => busiestPackages(tree), [tree]);
  const entries = totals.base
    ? [
        [palette.ofChange(20), "Grew"],
        [palette.ofChange(-20), "Shrank"],
        [palette.ofChange(0), "Unchanged, or within sampling noise"],
      ]
    : packages.map(([name, self]) => [
        palette.ofPackage(name),
        printable(name),
        percent(share(self, totals.next.total)),
      ]);
  return (
    <ul class="legend" aria-label="Colours">
      {entries.map(([colour, name, self]) => (
        <li key={name} title={self && "Self, of all the package's functions"}>
          <i style={{ background: colour }} />
          <span class="clip">{name}</span> <span class="faint">{self}</span>
        </li>
      ))}
    </ul>
  );
}
