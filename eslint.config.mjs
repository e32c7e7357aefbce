import { createRequire } from "node:module";

// tests/tools/guests installs the linter's packages there, so the root needs no package.json.
const require = createRequire(`${import.meta.dirname}/.tools/node/`);

export default [
  require("@eslint/js").configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  // The SDK's bundling gives policies a console.
  { files: ["**/policy.js"], languageOptions: { globals: { console: "readonly" } } },
  // tsc knows the browser's globals, and checks the names that the status page uses.
  { files: ["host/operator/src/page/assets/*.js"], rules: { "no-undef": "off" } },
  // The page's test sends some of its functions to the browser.
  { files: ["tests/operator/page/*.mjs"], languageOptions: { globals: { document: "readonly", window: "readonly" } } },
];
