// Labels and hidden stacks.

import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Catalog } from "../api/types";
import { printable } from "../format";
import { patternText } from "../graph/search";
import { parseRange, preciseClock } from "../time";
import { isComparing, mergeLabels, type Navigation, splitLabel } from "../view";
import { Chip, Menu } from "./controls";

const MAX_LISTED = 200;
const FIRST_KEYS = ["pod", "instance", "version"];
const IDS = ["trace", "span"] as const;

export const labelValues = (catalog: Catalog | undefined, key: string): string[] =>
  catalog?.labels.find(({ name }) => name === key)?.values ?? [];

/** The most useful first, and without those that the sidebar chooses. */
export function labelKeys(catalog?: Catalog): string[] {
  const keys = catalog?.labels.map(({ name }) => name) ?? [];
  const ordered = new Set([...FIRST_KEYS.filter((key) => keys.includes(key)), ...keys]);
  return [...ordered].filter((key) => key !== "service_name" && key !== "project");
}

function LabelList({
  catalog,
  onChoose,
}: {
  catalog?: Catalog;
  onChoose: (label: string) => void;
}): JSX.Element {
  const [text, setText] = useState("");
  const found = labelKeys(catalog)
    .flatMap((key) => labelValues(catalog, key).map((value) => `${key}=${value}`))
    .filter((label) => label.toLowerCase().includes(text.toLowerCase()));
  const id = text.trim();
  if (/^([\da-f]{16}){1,2}$/i.test(id)) found.push(`${id.length > 16 ? "trace" : "span"}=${id}`);
  // The catalog may be cut short, so any KEY=VALUE can be typed.
  if (found.length === 0 && /^[A-Za-z_][\w.]*=./.test(text)) found.push(text);
  return (
    <>
      <input
        type="search"
        aria-label="Find a label"
        placeholder="A pod, any label, or a trace id"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !found[0]) return;
          event.preventDefault();
          onChoose(found[0]);
        }}
      />
      <div class="list">
        {found.slice(0, MAX_LISTED).map((label) => (
          <button key={label} onClick={() => onChoose(label)}>
            <span class="faint">{splitLabel(label)[0]}</span>{" "}
            <span class="clip">{printable(splitLabel(label)[1])}</span>
          </button>
        ))}
      </div>
      {found.length === 0 && <p class="note">No label matches.</p>}
      {found.length > MAX_LISTED && <p class="note">Type to see the others.</p>}
    </>
  );
}

export function Filters({ view, go, catalog }: Navigation & { catalog?: Catalog }): JSX.Element {
  const moment = parseRange(view.exact);
  return (
    <>
      <Menu label="Label" icon="plus">
        {(close) => (
          <LabelList
            catalog={catalog}
            onChoose={(label) => {
              const [key, value] = splitLabel(label);
              if (IDS.some((each) => each === key)) go({ [key]: value });
              else go({ label: mergeLabels([...view.label, label]) });
              close();
            }}
          />
        )}
      </Menu>
      {view.label.map((label) => (
        <Chip
          key={label}
          kind={splitLabel(label)[0]}
          text={splitLabel(label)[1]}
          onRemove={() => go({ label: view.label.filter((each) => each !== label) })}
        />
      ))}
      {IDS.filter((key) => view[key]).map((key) => (
        <Chip key={key} kind={key} text={view[key]} onRemove={() => go({ [key]: "" })} />
      ))}
      {moment.from < moment.to && !isComparing(view) && (
        <Chip
          kind="moment"
          text={`${preciseClock(moment.from)} – ${preciseClock(moment.to)}`}
          onRemove={() => go({ exact: "" })}
        />
      )}
      {view.hide.map((pattern) => (
        <Chip
          key={pattern}
          kind="hiding"
          text={patternText(pattern)}
          onRemove={() => go({ hide: view.hide.filter((each) => each !== pattern) })}
        />
      ))}
    </>
  );
}
