// The page as -o FILE.html writes it: one answer, and no server.

import type { JSX } from "preact";
import { useEffect } from "preact/hooks";

import { AnswerView } from "./answer_view";
import { type Answer, isDiff, metadataOf } from "./api/types";
import { printable } from "./format";
import { typeName } from "./kinds";
import type { FramesChoice } from "./shell/frames";
import { Logo } from "./shell/icons";
import { ThemeButton } from "./shell/theme";
import { useView } from "./view";

export interface SavedAnswers {
  data: Answer;
  /** If `data` lacks some. */
  all_frames?: Answer;
}

export function Saved({ data, all_frames: whole }: SavedAnswers): JSX.Element {
  const navigation = useView("hash");
  const showsAll = !whole || navigation.view.frames === "all";
  const answer = (showsAll && whole) || data;
  const frames: FramesChoice = {
    shown: showsAll ? "all" : "language",
    offered: whole ? ["language", "all"] : [],
  };
  const { service, type } = metadataOf(answer);
  const kind = `${typeName(type)} ${isDiff(answer) ? "comparison" : "profile"}`;
  const title = service ? `${printable(service)} · ${kind}` : kind;
  useEffect(() => {
    document.title = `${title} · Wick`;
  }, [title]);
  return (
    <main>
      <header class="top">
        <Logo />
        <h1 class="clip">{title}</h1>
        <span class="spacer" />
        <ThemeButton />
      </header>
      <div class="answer">
        <AnswerView answer={answer} frames={frames} {...navigation} />
      </div>
    </main>
  );
}
