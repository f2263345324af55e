import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { percent, printable, share, unchanged } from "../format";
import { busiestPackages } from "./colours";
import type { Look } from "./paint";
import type { Tree } from "./tree";

export function Legend({ tree, look }: { tree: Tree; look: Look }): JSX.Element {
  const { palette, totals } = look;
  const packages = useMemo(() => busiestPackages(tree), [tree]);
  const entries = totals.comparison
    ? [
        [palette.ofChange(20), "Grew"],
        [palette.ofChange(-20), "Shrank"],
        [palette.ofChange(0), unchanged(totals.comparison)],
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
