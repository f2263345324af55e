// The page as -o FILE.html writes it: one answer, and no server.

import type { JSX } from "preact";
import { useEffect } from "preact/hooks";

import { AnswerView } from "./answer_view";
import { type Answer, isDiff, metadataOf } from "./api/types";
import { printable } from "./format";
import { typeName } from "./kinds";
import { Logo } from "./shell/icons";
import { ThemeButton } from "./shell/theme";
import { useView } from "./view";

export function Saved({ answer }: { answer: Answer }): JSX.Element {
  const navigation = useView("hash");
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
        <AnswerView answer={answer} {...navigation} />
      </div>
    </main>
  );
}
