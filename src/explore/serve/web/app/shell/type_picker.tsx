// The profile type, the link between CPU and memory, and the choices that go with a type.

import type { JSX } from "preact";

import { queryString } from "../api/client";
import type { Catalog, Comparison } from "../api/types";
import { loadName } from "../format";
import { knownTypes, mayBeIdle, MEMORY_TYPES, toType, typeName } from "../kinds";
import type { Navigation } from "../view";
import { Segments, Select } from "./controls";

/** With no memory type, the link leads to the page that says how to collect one. */
function Counterpart({ view, go, types }: Navigation & { types: string[] }): JSX.Element {
  const toMemory = !MEMORY_TYPES.includes(view.type);
  const memory = MEMORY_TYPES.find((type) => types.includes(type)) ?? "memory-growth";
  const change = toType(toMemory ? memory : "cpu");
  return (
    <a
      class="counterpart"
      href={`?${queryString({ ...view, ...change })}`}
      title="For the same time and labels"
      onClick={(event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        go(change);
      }}
    >
      {toMemory ? "See memory" : "See CPU"}
    </a>
  );
}

export function TypePicker({
  view,
  go,
  catalog,
  isFile,
}: Navigation & { catalog?: Catalog; isFile: boolean }): JSX.Element {
  const types = catalog?.types ?? [];
  // A file has a default type of its own.
  const usual = (isFile && types[0]) || "cpu";
  const type = view.type || usual;
  const hidesIdle = view.hide_idle === "true";
  return (
    <>
      <Select
        label="Profile type"
        value={type}
        options={[usual, ...knownTypes(types), type].map((each) => [each, typeName(each)])}
        onChange={(each) => go(toType(each, usual))}
      />
      {!isFile && catalog && <Counterpart view={view} go={go} types={types} />}
      {(mayBeIdle(type) || view.hide_idle) && (
        <label class="check" title="Leave out pool threads and event loops that wait for work">
          <input
            type="checkbox"
            checked={hidesIdle}
            onChange={() => go({ hide_idle: hidesIdle ? "" : "true", zoom: "" })}
          />
          Hide idle
        </label>
      )}
    </>
  );
}

export function MeasurePicker({ go, of }: Navigation & { of: Comparison }): JSX.Element {
  return (
    <Segments
      label="Compare by"
      value={of.by === "share" ? "share" : "amount"}
      options={[
        ["share", "Share", "Each function's share of its side"],
        ["amount", "Amount", `In ${loadName(of.load_unit)} for each instance`],
      ]}
      onChange={(by) => go({ by })}
    />
  );
}
