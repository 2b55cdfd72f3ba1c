import { diffOrphans, type OrphansReport, readText } from "lakepath/slim";
import { first } from "./orphans.js";

async function reportIn(file: File): Promise<OrphansReport> {
  const text = await readText(file);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${file.name} is not JSON. Give what \`lakepath orphans --json\` prints.`);
  }
}

export const growthMethods = {
  async growth(older: File, newer: File) {
    const changes = diffOrphans(await reportIn(older), await reportIn(newer));
    return { ...changes, namespaces: first(changes.namespaces), tabulars: first(changes.tabulars) };
  },
};
