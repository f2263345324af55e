import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/views.css";
import "./styles/narrow.css";

import { render } from "preact";

import type { Answer } from "./api/types";
import { Explorer } from "./explorer";
import { Saved } from "./saved";
import { Theme } from "./shell/theme";

const saved = document.getElementById("answer")?.textContent;
render(
  <Theme>
    {saved ? <Saved answer={(JSON.parse(saved) as { data: Answer }).data} /> : <Explorer />}
  </Theme>,
  document.getElementById("app")!,
);
