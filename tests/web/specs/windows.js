import { world } from "../explorer.js";

/** The start of one of the 40 windows, as a link has it. */
export const at = (window) =>
  new Date((world.start + 15 * window) * 1000).toISOString().replace(".000", "");
export const WHOLE = `from=${at(0)}&to=${at(40)}`;
