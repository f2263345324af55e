import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

import { percent, printable, share, unchanged } from "../format";
import { busiestPackages } from "./colours";
import type { Look } from "./paint";
import type { Tree } from "./tree";

export function Legend({ tree, look }: { tree: Tree; look: Look }): JSX.Element {
  const { palette, totals } = look;
  const packages = useMemo(() => busiestPackages(tree), [tree]);
  const own = tree.root.leadsToOwn;
  const { comparison } = totals;
  // A share can grow because other code got faster, so the colours claim no more than that.
  const measure = comparison?.by === "share" ? "share" : "amount";
  const entries = comparison
    ? [
        [palette.ofChange(20), `Larger ${measure}`],
        [palette.ofChange(-20), `Smaller ${measure}`],
        [palette.ofChange(0), unchanged(comparison)],
        ...(own ? [[palette.ownNeutral, "Own code is in bold"]] : []),
      ]
    : [
        ...(own ? [[palette.ofOwn(), "Own code"]] : []),
        ...packages.map(([name, self]) => [
          palette.ofPackage(name),
          printable(name),
          percent(share(self, totals.next.total)),
        ]),
      ];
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
