// Light or dark: the system's choice, until the user makes another.

import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";

import { recall, remember } from "../storage";
import { Icon } from "./icons";

export const Dark = createContext(false);
const Toggle = createContext(() => {});

const system = matchMedia("(prefers-color-scheme: dark)");

export function Theme({ children }: { children: ComponentChildren }): JSX.Element {
  const [systemIsDark, setSystemIsDark] = useState(system.matches);
  const [chosen, setChosen] = useState(() => recall("localStorage", "theme"));
  const dark = chosen ? chosen === "dark" : systemIsDark;
  useEffect(() => {
    system.onchange = () => setSystemIsDark(system.matches);
  }, []);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  }, [dark]);
  const toggle = (): void => {
    // Going back to the system's theme follows the system again.
    const next = dark !== systemIsDark ? "" : dark ? "light" : "dark";
    remember("localStorage", "theme", next);
    setChosen(next);
  };
  return (
    <Dark.Provider value={dark}>
      <Toggle.Provider value={toggle}>{children}</Toggle.Provider>
    </Dark.Provider>
  );
}

export function ThemeButton(): JSX.Element {
  const title = useContext(Dark) ? "Use the light theme" : "Use the dark theme";
  return (
    <button class="square" aria-label={title} title={title} onClick={useContext(Toggle)}>
      <Icon name="theme" />
    </button>
  );
}
