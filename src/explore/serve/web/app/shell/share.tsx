// Taking the view elsewhere: a link, or a file.

import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { requestWithinPlan } from "../api/ask";
import { asProblem, queryString } from "../api/client";
import { downloadParams, fixedView } from "../api/requests";
import { type Answer, isDiff, type Metadata } from "../api/types";
import type { View } from "../view";
import { sentence } from "../wording";
import { Menu } from "./controls";
import { Icon } from "./icons";

const FORMATS = [
  ["pprof", "pprof", ".pb.gz"],
  ["folded", "Folded stacks", ".folded"],
  ["csv", "Table as CSV", ".csv"],
] as const;

interface Props {
  view: View;
  /** Absent while there is nothing on show. */
  answer?: Answer;
}

async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false; // There is no clipboard over plain HTTP, except on loopback.
  }
}

export function CopyLink({
  view,
  answer,
  timeline,
  isFile,
}: Props & { timeline?: Metadata; isFile: boolean }): JSX.Element {
  const [result, setResult] = useState<{ link: string; copied: boolean }>();
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    field.current?.focus();
    field.current?.select();
    if (!result?.copied) return;
    const timer = setTimeout(() => setResult(undefined), 2000);
    return () => clearTimeout(timer);
  }, [result]);
  const onClick = async (): Promise<void> => {
    const url = new URL(location.href);
    if (answer && !isFile) url.search = queryString(fixedView(view, answer, timeline));
    setResult({ link: url.href, copied: await copy(url.href) });
  };
  return (
    <div class="menu end">
      <button
        class="copy"
        disabled={!answer}
        title="With fixed times"
        onClick={() => void onClick()}
      >
        <Icon name="link" />
        <span aria-live="polite">{result?.copied ? "Copied" : "Copy link"}</span>
      </button>
      {result && !result.copied && (
        <label class="popover">
          Copy this link
          <input ref={field} readOnly value={result.link} onBlur={() => setResult(undefined)} />
        </label>
      )}
    </div>
  );
}

function save(content: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function Formats({ view, answer, close }: Required<Props> & { close: () => void }): JSX.Element {
  const [state, setState] = useState<{ busy?: boolean; fault?: string }>({});
  const comparing = isDiff(answer);
  // The time around a selection is not one range, so no profile holds it.
  const withBase = comparing && view.compare !== "surrounding";
  const sides = withBase ? (["new", "base"] as const) : (["new"] as const);
  // Through a request and not a link, which could not carry the token.
  const download = async (side: "base" | "new", format: string, ending: string): Promise<void> => {
    setState({ busy: true });
    try {
      const params = { ...downloadParams(view, answer, side), format };
      const { reply, cut } = await requestWithinPlan("profile", params);
      const parts = [view.service || "profile", view.type].filter(Boolean);
      const stem = parts.join("-").replace(/[^\w.-]+/g, "_");
      save(await reply.blob(), `${stem}${comparing ? `-${side}` : ""}${ending}`);
      if (cut)
        setState({
          fault: "The file lacks the start of the range, which the plan no longer keeps.",
        });
      else close();
    } catch (error) {
      setState({ fault: sentence(asProblem(error).message) });
    }
  };
  return (
    <div class="list" aria-busy={state.busy}>
      {sides.flatMap((side) =>
        FORMATS.map(([format, text, ending]) => (
          <button key={side + format} onClick={() => void download(side, format, ending)}>
            {text} <span class="faint">{comparing ? `${side} side` : ending}</span>
          </button>
        )),
      )}
      {state.fault && <p role="alert">{state.fault}</p>}
    </div>
  );
}

export function Download({ view, answer }: Props): JSX.Element {
  return (
    <Menu label="Download" icon="download" class="end" disabled={!answer}>
      {(close) => answer && <Formats view={view} answer={answer} close={close} />}
    </Menu>
  );
}
