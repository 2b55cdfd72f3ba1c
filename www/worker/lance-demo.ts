import type { StorageAdapter } from "lakepath/adapters";
import { connect } from "lakepath/slim";

export const DEMO_URI = "memory://demo/db";

function passages(first: number, count: number): object[] {
  return Array.from({ length: count }, (_, index) => ({
    id: first + index,
    text: `passage ${first + index}`,
    published: index % 3 > 0,
    vector: Array.from({ length: 8 }, (_, axis) => Math.sin(first + index + axis)),
  }));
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
