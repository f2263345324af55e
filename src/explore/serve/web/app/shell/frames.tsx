// Which frames are shown, and which of them are the application's.

import type { JSX } from "preact";
import { useState } from "preact/hooks";

import { type Answer, sidesOf } from "../api/types";
import { type Frames, framesOf, type Navigation, type View } from "../view";
import { Chip, Menu, Segments } from "./controls";

const CHOICES: Record<Frames, [text: string, hint: string]> = {
  own: ["Own code", "Only the program's functions. What they call counts as their self."],
  language: ["Language", "Without the native frames of the interpreter or VM"],
  all: ["All frames", "Every frame, as it was sampled"],
};

export interface FramesChoice {
  shown: Frames;
  offered: Frames[];
}

/** What a server can give. With no interpreter, the language's frames are all of them. */
export function framesChoice(view: View, answer: Answer): FramesChoice {
  const shown = framesOf(view);
  return sidesOf(answer).some((side) => side.has_interpreter)
    ? { shown, offered: ["own", "language", "all"] }
    : { shown: shown === "own" ? shown : "all", offered: ["own", "all"] };
}

/** Other frames make other stacks, which a zoom or an opened fold would not find. */
const OTHER_STACKS = { zoom: "", unfold: [] };

export function FramesPicker({
  go,
  frames: { shown, offered },
}: Pick<Navigation, "go"> & { frames: FramesChoice }): JSX.Element | null {
  if (offered.length === 0) return null;
  // So that the next service, which may have an interpreter, does not open with its frames.
  const usual = offered.includes("language") ? "language" : "all";
  return (
    <Segments
      label="Frames"
      value={shown}
      options={offered.map((each) => [each, ...CHOICES[each]])}
      onChange={(each) => go({ frames: each === usual ? "" : each, ...OTHER_STACKS })}
    />
  );
}

function OwnForm({ own, onSubmit }: { own: string; onSubmit: (own: string) => void }): JSX.Element {
  const [text, setText] = useState(own);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(text.trim());
      }}
    >
      <p class="explanation">
        Wick guesses which functions are the application's. If the guess is wrong, give a regular
        expression that matches their names or paths.
      </p>
      <input
        aria-label="Names or paths of own code"
        placeholder="^com\.shop\.|/srv/app/"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button class="primary">Apply</button>
    </form>
  );
}

export function OwnPicker({ view, go }: Navigation): JSX.Element {
  const choose = (own: string): void => go({ own, ...OTHER_STACKS });
  return (
    <>
      <Menu label="Whose code">
        {(close) => (
          <OwnForm
            own={view.own}
            onSubmit={(own) => {
              choose(own);
              close();
            }}
          />
        )}
      </Menu>
      {view.own && <Chip kind="own" text={view.own} onRemove={() => choose("")} />}
    </>
  );
}
