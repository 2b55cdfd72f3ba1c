// Writes docs/lakekeeper/rules.md from the documentation that `lakepath explain` prints.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { explain } from "lakepath";

/** @typedef {import("lakepath").Explanation} Explanation */

const INTRODUCTION = `# Rules

Every diagnostic has a stable code, and \`lakepath explain CODE\` prints its entry below. An **error** is something Lakekeeper refuses, or unusable input. A **warning** is lakepath's advice on something Lakekeeper accepts; \`--deny-warnings\` fails on it. A **note** needs no action.

\`check\` reports what a profile alone shows. What depends on names or steps comes from \`preview\`, \`move\` and \`simulate\`, at most three times for each code in a scenario. A warning about a collision or a forbidden move carries a witness: the shortest scenario that goes wrong in that way.

<!-- Written by scripts/rules-page.mjs from src/lakekeeper/lint/. -->`;

/** @param {Explanation} entry */
const section = ({ code, severity, text }) => `### \`${code}\`\n\n*${severity}* · ${text}`;

/** @param {Explanation} entry */
const row = ({ code, text }) => `| \`${code}\` | ${text.replace(/\s+/g, " ")} |`;

/** @returns {string} */
export function rulesPage() {
  const entries = explain();
  const refusals = entries.filter(({ code }) => /[A-Z]/.test(code));
  const table = ["| Error type | When |", "|---|---|", ...refusals.map(row)].join("\n");
  const own = entries.filter((entry) => !refusals.includes(entry)).map(section);
  return `${[INTRODUCTION, "## lakepath's diagnostics", ...own, "## Lakekeeper's refusals", table].join("\n\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(new URL("../docs/lakekeeper/rules.md", import.meta.url), rulesPage());
}
