import type { JSX, RenderableProps } from "preact";

import { type AnswerProps, GraphPanel } from "./graph/graph_panel";
import { Summary } from "./shell/summary";
import { FunctionTable } from "./table/function_table";

/** A profile or a comparison, from a server or from a saved file. */
export function AnswerView({ children, ...props }: RenderableProps<AnswerProps>): JSX.Element {
  return (
    <>
      <Summary {...props} />
      {children}
      <GraphPanel {...props} />
      <FunctionTable {...props} />
    </>
  );
}
