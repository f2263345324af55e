// Labels and hidden stacks.

import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Catalog } from "../api/types";
import { printable } from "../format";
import { patternText } from "../graph/search";
import { mergeLabels, type Navigation, splitLabel } from "../view";
import { Chip, Menu } from "./controls";

const MAX_LISTED = 200;
const FIRST_KEYS = ["pod", "instance", "version"];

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
  // The catalog may be cut short, so any KEY=VALUE can be typed.
  if (found.length === 0 && /^[A-Za-z_][\w.]*=./.test(text)) found.push(text);
  return (
    <>
      <input
        type="search"
        aria-label="Find a label"
        placeholder="Find a pod or any label"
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
  return (
    <>
      <Menu label="Label" icon="plus">
        {(close) => (
          <LabelList
            catalog={catalog}
            onChoose={(label) => {
              go({ label: mergeLabels([...view.label, label]) });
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
