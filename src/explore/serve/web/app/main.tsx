import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/summary.css";
import "./styles/views.css";
import "./styles/incidents.css";
import "./styles/narrow.css";

import { render } from "preact";

import { Explorer } from "./explorer";
import { Saved, type SavedAnswers } from "./saved";
import { Theme } from "./shell/theme";

const saved = document.getElementById("answer")?.textContent;
render(
  <Theme>{saved ? <Saved {...(JSON.parse(saved) as SavedAnswers)} /> : <Explorer />}</Theme>,
  document.getElementById("app")!,
);
