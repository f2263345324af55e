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

/** It may start with a name, such as `build_cart` or `com.shop`, which keeps its case. */
export function sentence(text: string): string {
  const opened = text.replace(/^[a-z](?=[a-z]*[ :])/, (letter) => letter.toUpperCase());
  return text && `${localised(opened).replace(/\.$/, "")}.`;
}
