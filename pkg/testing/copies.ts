// The contract of `copy`. An adapter without the method is held to it through the reads and writes that stand in.

import type { CopyOutcome, ObjectInfo, StorageAdapter } from "../base/adapter.js";
import { copyWith, deleteSources } from "../base/copy.js";
import { AWKWARD, bytesOf, type Case, expect, fill, listAll, textOf } from "./cases.js";

const said = (outcome: CopyOutcome): string | number =>
  typeof outcome === "string" ? outcome : outcome.size;

async function listed(adapter: StorageAdapter, key: string): Promise<ObjectInfo> {
  const [object] = (await adapter.list(key, { limit: 1 })).objects;
  if (object?.key !== key) throw new Error(`${key} is not listed`);
  return { size: object.size, tag: object.tag, modified: object.modified };
}

export const COPY_CASES: Record<string, Case> = {
  "a copy has the source's bytes, and outlasts it": async (adapter, top) => {
    for (const text of ["", "x", "0123456789".repeat(100_001)]) {
      for (const ifAbsent of [false, true]) {
        const [from, to] = [`${top}source`, `${top}new/folder/${text.length}-${ifAbsent}`];
        await adapter.put(from, bytesOf(text));
        const source = await listed(adapter, from);
        expect("copy", said(await copyWith(adapter, from, to, { source, ifAbsent })), text.length);
        expect("the source", textOf(await adapter.get(from)), text);
        await adapter.delete([from]);
        expect("the copy", textOf(await adapter.get(to)), text);
      }
    }
  },

  "a copy takes both keys as literal text": async (adapter, top) => {
    await fill(adapter, top, AWKWARD);
    for (const name of AWKWARD) {
      const source = await listed(adapter, top + name);
      const outcome = await copyWith(adapter, top + name, `${top}copy/${name}`, { source });
      expect(`copy(${name})`, said(outcome), source.size);
      expect(`get(copy/${name})`, textOf(await adapter.get(`${top}copy/${name}`)), name);
    }
  },

  "a source that has gone or changed is not copied": async (adapter, top) => {
    const from = `${top}source`;
    const copy = async (source: ObjectInfo) => said(await copyWith(adapter, from, `${top}copy`, { source }));
    await adapter.put(from, bytesOf("first"));
    const first = await listed(adapter, from);
    await adapter.put(from, bytesOf("other"));
    const { size, modified } = await listed(adapter, from);
    if (first.tag !== undefined) expect("with another tag", await copy(first), "changed");
    if (modified !== undefined)
      expect("with an earlier time", await copy({ size, modified: modified - 5000 }), "changed");
    expect("with another size", await copy({ size: size + 1 }), "changed");
    await adapter.delete([from]);
    expect("after a delete", await copy(first), "absent");
    expect("what was written", await listAll(adapter, top), []);
  },

  "a copy needs no tag, and replaces its target unless ifAbsent": async (adapter, top) => {
    await fill(adapter, top, ["source", "old target"]);
    const [from, to] = [`${top}source`, `${top}old target`];
    const source = { ...(await listed(adapter, from)), tag: undefined };
    expect("with ifAbsent", await copyWith(adapter, from, to, { source, ifAbsent: true }), "exists");
    expect("the target", textOf(await adapter.get(to)), "old target");
    expect("without it", said(await copyWith(adapter, from, to, { source })), source.size);
    expect("the target", textOf(await adapter.get(to)), "source");
  },

  "a copy's source is deleted, and one that stays is named as changed": async (adapter, top) => {
    const names = ["same", "rewritten", "gone"];
    await fill(adapter, top, names);
    const sources = [];
    for (const key of names.map((name) => top + name)) {
      const { size } = await listed(adapter, key);
      const copy = await copyWith(adapter, key, `${key} copy`, { source: { size } });
      expect("copy", said(copy), size);
      sources.push({ key, size, tag: typeof copy === "string" ? undefined : copy.sourceTag });
    }
    await adapter.put(`${top}rewritten`, bytesOf("other"));
    await adapter.delete([`${top}gone`]);
    const changed = (await deleteSources(adapter, sources, false)).map((index) => top + names[index]);
    const left = (await listAll(adapter, top)).filter((key) => !key.endsWith(" copy"));
    expect("what is named as changed", changed, left);
    expect("the unchanged source", await adapter.head(`${top}same`), null);
  },

  "of racing ifAbsent copies exactly one wins": async (adapter, top) => {
    const names = [..."abcdef"];
    await fill(adapter, top, names);
    const options = { source: { size: 1 }, ifAbsent: true };
    const outcomes = await Promise.all(
      names.map((name) => copyWith(adapter, top + name, `${top}to`, options)),
    );
    const winners = names.filter((_, index) => outcomes[index] !== "exists");
    expect("the winners", winners, [textOf(await adapter.get(`${top}to`))]);
  },
};
