import assert from "node:assert/strict";
import { test } from "node:test";
import { sameName } from "lakepath";
import { seeded } from "../support/index.mjs";

// Node's ICU is newer than the server's, so the blocks are ones that Unicode has left alone since.
const BLOCKS = {
  ASCII: [0x00, 0x7f],
  Latin: [0xa0, 0x17f],
  Vietnamese: [0x1ea0, 0x1ef9],
  Greek: [0x386, 0x3ce],
  Cyrillic: [0x400, 0x45f],
  Hebrew: [0x5d0, 0x5ea],
  Arabic: [0x621, 0x64a],
  Devanagari: [0x904, 0x94c],
  Thai: [0xe01, 0xe44],
  kana: [0x3041, 0x3096],
  ideographs: [0x4e00, 0x4e40],
  Hangul: [0xac00, 0xac60],
  "full-width forms": [0xff01, 0xff5e],
  ligatures: [0xfb00, 0xfb06],
  emoji: [0x1f600, 0x1f620],
};

const RESPELLINGS = [
  (name) => name.toUpperCase(),
  (name) => name.toLowerCase(),
  (name) => name.normalize("NFD"),
  (name) => name.normalize("NFKC"),
  (name) => name.normalize("NFD").replace(/\p{M}/gu, ""),
  (name) => `\u00ad${name}\u200b`,
  (name) => [...name].reverse().join(""),
  (name) => name.replace(/[ぁ-ゖ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) + 0x60)),
];

const collator = new Intl.Collator("en", { sensitivity: "accent" });

for (const [block, [first, last]] of Object.entries(BLOCKS)) {
  test(`names in ${block} compare as Intl.Collator compares them`, () => {
    const random = seeded(first);
    const character = () => String.fromCodePoint(first + random.int(last - first + 1));
    const answers = new Set();
    for (let round = 0; round < 1500; round++) {
      const name = Array.from({ length: 1 + random.int(3) }, character).join("");
      const other = random.chance(0.3) ? character() : random.pick(RESPELLINGS)(name);
      const expected = collator.compare(name, other) === 0;
      assert.equal(sameName(name, other), expected, JSON.stringify([name, other]));
      answers.add(expected);
    }
    assert.equal(answers.size, 2);
  });
}

test("marks in another order make another name, as in PostgreSQL", () => {
  assert.equal(collator.compare("ệ", "ê\u0323"), 0);
  assert.equal(sameName("ệ", "ê\u0323"), false);
});
