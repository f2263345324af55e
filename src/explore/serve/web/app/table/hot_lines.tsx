import type { JSX } from "preact";

import type { HotLine, Metadata } from "../api/types";
import { amount, placeText, share, shortPlace } from "../format";
import { Bar } from "./columns";

interface Props {
  title: string;
  lines: HotLine[];
  of: Metadata;
}

export function HotLines({ title, lines, of }: Props): JSX.Element {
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
        {lines.map((line) => (
          <tr key={placeText(line)}>
            <td class="place" title={placeText(line)}>
              {shortPlace(line)}
            </td>
            {[line.self, line.total].map((value, at) => (
              <td key={at}>
                <Bar
                  value={share(value, of.total)}
                  most={share(lines[0]!.total, of.total)}
                  text={amount(value, of.unit)}
                />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
