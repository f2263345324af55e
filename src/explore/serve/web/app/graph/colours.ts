import { type Frame, isOwn } from "../api/types";
import { share } from "../format";
import { type Call, hash, type Totals, type Tree } from "./tree";

export const KERNEL = "kernel";

/** For the busiest packages, which a hash could make alike. */
const DISTINCT_HUES = [155, 305, 195, 15, 110, 340];

/** The libraries' packages with the most self time, and the kernel whatever its rank. */
export function busiestPackages(tree: Tree): [string, number][] {
  const sums = new Map<string, number>();
  for (const { frame, self } of tree.calls) {
    if (frame.package && self && !isOwn(frame))
      sums.set(frame.package, (sums.get(frame.package) ?? 0) + self);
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
  ownText: string;
  /** For own code that did not change. */
  ownNeutral: string;
  ofOwn(frame?: Frame): string;
  ofPackage(name?: string): string;
  ofChange(points: number): string;
}

function packageColour(name: string, dark: boolean, hue?: number): string {
  // Orange is the kernel's alone, and blue is own code's. They are the only strong colours.
  if (name === KERNEL) return dark ? "#b35a08" : "#ffab4d";
  const key = Math.imul(hash(name), 0x9e3779b1) >>> 0;
  const turn = (key >>> 20) % 160;
  hue ??= turn < 100 ? 105 + turn : 200 + turn;
  const light = (dark ? 0.38 : 0.84) + ((key >>> 12) % 3) * 0.03;
  return `oklch(${light} 0.06 ${hue})`;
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
    ownText: dark ? "#0e1524" : "#ffffff",
    ownNeutral: dark ? "#5b616d" : "#bcc0c7",
    ofOwn(frame) {
      const shade = frame?.package ? (hash(frame.package) % 3) - 1 : 0;
      return `oklch(${(dark ? 0.76 : 0.52) + 0.035 * shade} ${dark ? 0.11 : 0.15} ${258 + 8 * shade})`;
    },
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
