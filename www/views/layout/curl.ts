import { parsedJson } from "../../ui/format.js";
import type { Found } from "../../worker/profile.js";

/** The user's own command, or one around their own JSON. Nothing for any other text. */
export function asCurl(text: string, { name, holder, written }: Found): string | undefined {
  if (/(^|\s)curl\s/.test(text)) return text;
  const value = parsedJson(text);
  if (!value) return undefined;
  const isRequest = holder && "warehouse-name" in Object(value);
  if (!isRequest && (holder || (written?.["storage-layout"] === undefined && "tabular" in Object(written))))
    return undefined;
  const body = isRequest
    ? text.trim()
    : `{"warehouse-name": ${JSON.stringify(name ?? "lake")}, "storage-profile": ${text.trim()}}`;
  // A shell expands no variable between single quotes.
  const quoted = body.replaceAll("'", "'\\''").replace(/\$\{\w+\}/g, `'"$&"'`);
  return [
    'curl -X POST "$LAKEKEEPER_URL/management/v1/warehouse"',
    '-H "Authorization: Bearer $TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d '${quoted}'`,
  ].join(" \\\n  ");
}
