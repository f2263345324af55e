import type { JSX } from "preact";

import type { HotLine, Metadata } from "../api/types";
import { amount, placeText, share, shortPlace } from "../format";
import { Bar } from "./columns";

interface Props {
  title: string;
  lines: HotLine[];
  of: Metadata;
}

const bySelf = (lines: HotLine[]): HotLine[] =>
  [...lines].sort((a, b) => b.self - a.self || b.total - a.total);

/** Where a function spends its self, or if it has none, its total. */
export const busiestLine = (lines: HotLine[]): HotLine | undefined => bySelf(lines)[0];

export function HotLines({ title, lines, of }: Props): JSX.Element {
  const most = share(Math.max(...lines.map((line) => line.total)), of.total);
  if (lines.length === 0) return <p class="faint">{title}: none are known for this function.</p>;
  return (
    <table class="lines stacked" aria-label={title}>
      <thead>
        <tr>
          <th>{title}</th>
          <th>Self</th>
          <th>Total</th>
        </tr>
      </thead>
      <tbody>
        {bySelf(lines).map((line) => (
          <tr key={placeText(line)}>
            <td class="place" title={placeText(line)}>
              {shortPlace(line)}
            </td>
            {[line.self, line.total].map((value, at) => (
              <td key={at}>
                <Bar value={share(value, of.total)} most={most} text={amount(value, of.unit)} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
