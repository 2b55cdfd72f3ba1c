import type { StorageAdapter } from "lakepath/adapters";
import { connect } from "lakepath/slim";

export const DEMO_URI = "memory://demo/db";

/** One for each axis of the vectors, so that rows which are near also read alike. */
const TOPICS = ["lakes", "rivers", "glaciers", "forests", "birds", "weather", "maps", "boats"];
const FORMS = ["A guide to", "Field notes on", "A short history of", "Questions about", "A lecture on"];

function passages(first: number, count: number): object[] {
  return Array.from({ length: count }, (_, index) => {
    const id = first + index;
    const main = id % TOPICS.length;
    const side = (main + 1 + (id % (TOPICS.length - 1))) % TOPICS.length;
    const weightOf = (axis: number): number => (axis === main ? 0.9 : axis === side ? 0.4 : 0);
    return {
      id,
      text: `${FORMS[id % FORMS.length]} ${TOPICS[main]}, with a word on ${TOPICS[side]}`,
      published: index % 3 > 0,
      vector: TOPICS.map((_, axis) => weightOf(axis) + Math.abs(Math.sin(id + axis)) / 20),
    };
  });
}

/** Writes real Lance files, and leaves one table half made for the doctor to find. */
export async function fillDemo(storage: StorageAdapter): Promise<void> {
  const db = await connect(DEMO_URI, { manifestEnabled: true, storage });
  for (const path of [["prod"], ["prod", "search"], ["staging"]]) await db.createNamespace(path);
  const table = await db.createTable("passages", passages(0, 200), ["prod", "search"]);
  await table.add(passages(200, 50));
  await table.add(passages(250, 25));
  await db.createTable("users", [{ id: 1, name: "Ada", admin: true }], ["prod"]);
  await db.createTable("passages", passages(0, 10), ["staging"]);
  await db.createTable("feedback", [{ query: "lakes", score: 0.9 }]);
  await storage.put("db/chat.lance/data/interrupted.lance", new Uint8Array(64));
  db.close();
}
