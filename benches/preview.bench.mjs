// Method: 100,000 lines of namespace, table and three UUIDs under full-hierarchy {name}-{uuid}, 100
// tables to a namespace, with a third of the names needing encoding. Both sides turn that text into
// the same text of locations. The JavaScript renderer substitutes and encodes, and checks nothing.
import assert from "node:assert/strict";
import { previewPaths } from "lakepath";
import { seeded } from "../tests/support/index.mjs";
import { report, time } from "./measure.mjs";

const TEMPLATE = "{name}-{uuid}";
const layout = { type: "full-hierarchy", namespace: TEMPLATE, tabular: TEMPLATE };
const profile = { type: "gcs", bucket: "lake", "key-prefix": "wh", "storage-layout": layout };

const random = seeded(1);
const lines = Array.from({ length: 1000 }, (_, group) => {
  const [namespace, uuids] = [`sales.team_${group}`, `${random.uuid()}\t${random.uuid()}`];
  return Array.from({ length: 100 }, (_, index) => {
    const name = [
      `order_items_${index}`,
      `customers${index}`,
      index % 2 ? `daily sales ${index}` : `订单${index}`,
    ][index % 3];
    return `${namespace}\t${name}\t${random.uuid()}\t${uuids}`;
  });
});
const text = lines.flat().join("\n");

/** @param {string} name */
const encode = (name) =>
  encodeURIComponent(name).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** @type {(name: string, uuid: string | undefined) => string} */
const segment = (name, uuid = "{uuid}") =>
  TEMPLATE.replaceAll("{uuid}", uuid).replaceAll("{name}", encode(name));

function renderInJavaScript() {
  const locations = text.split("\n").map((line) => {
    const [namespace = "", name = "", uuid, ...namespaceUuids] = line.split("\t");
    const folders = namespace.split(".").map((part, level) => segment(part, namespaceUuids[level]));
    return `gs://lake/wh/${folders.join("/")}/${segment(name, uuid)}\n`;
  });
  return locations.join("");
}

assert.ok(previewPaths(profile, text) === renderInJavaScript());
report({
  work: "Preview 100,000 paths in one call",
  unit: "ms",
  lakepath: await time(() => previewPaths(profile, text), { runs: 15, warmup: 3 }),
  peer: ["plain JavaScript", await time(renderInJavaScript, { runs: 15, warmup: 3 })],
  target: { faster: 4 },
});
