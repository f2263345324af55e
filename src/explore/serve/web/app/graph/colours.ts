import { share } from "../format";
import { type Call, hash, type Totals, type Tree } from "./tree";

export const KERNEL = "kernel";

/** For the busiest packages, which a hash could make alike. */
const DISTINCT_HUES = [255, 155, 310, 200, 0, 115];

/** The packages with the most self time, and the kernel whatever its rank. */
export function busiestPackages(tree: Tree): [string, number][] {
  const sums = new Map<string, number>();
  for (const { frame, self } of tree.calls) {
    if (frame.package && self) sums.set(frame.package, (sums.get(frame.package) ?? 0) + self);
  }
  return [...sums]
    .sort((a, b) => b[1] - a[1])
    .filter(([name], rank) => rank < DISTINCT_HUES.length || name === KERNEL);
}

export interface Palette {
  text: string;
  faintText: string;
  /** For no package, and for no change. */
  neutral: string;
  faded: string;
  match: string;
  matchText: string;
  ofPackage(name?: string): string;
  ofChange(points: number): string;
}

function packageColour(name: string, dark: boolean, hue?: number): string {
  // Orange is the kernel's alone, and it is the only strong colour.
  if (name === KERNEL) return dark ? "#b35a08" : "#ffab4d";
  const key = Math.imul(hash(name), 0x9e3779b1) >>> 0;
  hue ??= 105 + ((key >>> 20) % 255);
  const light = (dark ? 0.44 : 0.82) + ((key >>> 12) % 3) * 0.03;
  return `oklch(${light} ${dark ? 0.09 : 0.075} ${hue})`;
}

export function paletteFor(dark: boolean, tree: Tree): Palette {
  const packages = new Map(
    busiestPackages(tree).map(([name], rank) => [
      name,
      packageColour(name, dark, DISTINCT_HUES[rank]),
    ]),
  );
  const neutral = dark ? "#3c434f" : "#d9dde3";
  return {
    text: dark ? "#f2f4f8" : "#161a22",
    faintText: dark ? "#a3acba" : "#596273",
    neutral,
    faded: dark ? "#252a33" : "#eef0f3",
    match: dark ? "#b93cc4" : "#b025bd",
    matchText: "#ffffff",
    ofPackage(name) {
      if (!name) return neutral;
      let colour = packages.get(name);
      if (!colour) packages.set(name, (colour = packageColour(name, dark)));
      return colour;
    },
    ofChange(points) {
      if (points === 0) return neutral;
      const strength = Math.sqrt(Math.min(Math.abs(points) / 20, 1));
      const light = dark ? 0.41 + 0.11 * strength : 0.88 - 0.16 * strength;
      return `oklch(${light} ${0.055 + 0.105 * strength} ${points > 0 ? 25 : 252})`;
    },
  };
}

/** Changes smaller than this many points count as none, however many samples there are. */
export const LEAST_CHANGE = 0.1;

/** A call's change as the API measures it, or 0 if sampling explains it, by the API's margin. */
export function changeOf(call: Call, { comparison, functions }: Totals): number {
  if (!comparison) return 0;
  const { by, base, new: next } = comparison;
  const growth = by === "share" ? 1 : (next.load_per_instance ?? 1) / (base.load_per_instance || 1);
  const before = share(call.baseTotal, base.total) / 100;
  const after = (growth * share(call.total, next.total)) / 100;
  let noise = 0;
  if (base.samples && next.samples) {
    const sigmas = Math.sqrt(2 * Math.log(Math.max(functions, 1) / 0.01));
    const pooled = (before * base.samples + after * next.samples) / (base.samples + next.samples);
    const sparsity = 1 / base.samples + 1 / next.samples;
    noise = sigmas * Math.sqrt(Math.max(pooled * (1 - pooled), 0) * sparsity) + sparsity / 2;
  }
  const points = 100 * (after - before);
  return Math.abs(points) > Math.max(100 * noise, LEAST_CHANGE) ? points : 0;
}
