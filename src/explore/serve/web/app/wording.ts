// The server's messages, as the page words them.

import { printable } from "./format";
import { moment } from "./time";

/** One that is quoted, or a label's value, is somebody's text and stays as it is. */
const UTC_TIME = /(?<![="\w-])\d{4}-\d\d-\d\dT[\d:]{8}(\.\d+)?Z/g;

/** With its times in the browser's zone. */
export const localised = (text: string): string =>
  printable(text).replace(UTC_TIME, (time) =>
    isNaN(Date.parse(time)) ? time : moment(Date.parse(time)),
  );

export const sentence = (text: string): string =>
  text && `${localised(text.charAt(0).toUpperCase() + text.slice(1)).replace(/\.$/, "")}.`;
