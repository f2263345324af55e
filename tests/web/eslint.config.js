// Run from the repository's root, as `tests/web/lint` does.

import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

const globals = (...names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

export default typescript.config(
  js.configs.recommended,
  {
    files: ["src/explore/serve/web/app/**/*.{ts,tsx}"],
    extends: [typescript.configs.recommended, hooks.configs["recommended-latest"]],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(Identifier, JSXIdentifier)[name=/(inner|outer|Adjacent)HTML/i]",
          message: "Names come from any local user, and must stay text.",
        },
      ],
    },
  },
  {
    files: ["tests/**/*.{js,mjs}"],
    languageOptions: {
      globals: {
        ...globals("Buffer", "URL", "console", "fetch", "process"),
        // For the functions that run in the browser.
        ...globals(
          "document",
          "navigator",
          "performance",
          "requestAnimationFrame",
          "setTimeout",
          "window",
        ),
      },
    },
  },
);
