import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { adapterTests } from "lakepath/testing";
import { needs, startPage, tempDir } from "../support/index.mjs";

const source = `
  import { directoryHandle } from "lakepath/adapters";
  import { adapterTests } from "lakepath/testing";

  export const opfs = async () => directoryHandle(await navigator.storage.getDirectory());
  export const run = async (index) => adapterTests[index].run(await opfs());

  export async function survey(folder) {
    const adapter = directoryHandle(await folder);
    const top = await adapter.list("", { delimiter: "/" });
    return {
      top: [...top.objects.map(({ key }) => key), ...top.prefixes],
      count: (await adapter.list("")).objects.length,
      page: (await adapter.list("many/", { after: "many/118", limit: 2 })).objects.map(({ key }) => key),
      range: new TextDecoder().decode(await adapter.get("t$é.lance/data/x", { start: 2, end: 99 })),
      absent: [await adapter.get("missing/x"), await adapter.head("many"), await adapter.head("note/x")],
      write: await adapter.put("new", new Uint8Array()).catch((error) => error.code),
    };
  }`;

const FILES = {
  note: "",
  "t$é.lance/data/x": "content",
  ...Object.fromEntries(Array.from({ length: 150 }, (_, index) => [`many/${100 + index}`, ""])),
};

const SURVEY = {
  top: ["note", "many/", "t$é.lance/"],
  count: 152,
  page: ["many/119", "many/120"],
  range: "ntent",
  absent: [null, null, null],
  write: "Unsupported",
};

describe("folders in Chromium", await needs("chromium"), () => {
  let page;
  let stop;
  before(async () => {
    ({ page, stop } = await startPage({ source }));
  });
  after(() => stop());

  for (const [index, { name }] of adapterTests.entries()) {
    test(`OPFS: ${name}`, () => page.evaluate((which) => main.run(which), index));
  }

  test("OPFS: two tabs never both create a key", async () => {
    const [tab] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void window.open("/"))]);
    await tab.waitForLoadState();
    const race = `import("/main.js").then((main) => main.opfs()).then(async (adapter) => {
      const won = [];
      for (let key = 0; key < 40; key++) {
        if ((await adapter.put("race/" + key, new Uint8Array(1), { ifAbsent: true })) === "written") won.push(key);
      }
      return won;
    })`;
    const won = await Promise.all([page, tab].map((each) => each.evaluate(race)));
    assert.deepEqual(
      won.flat().sort((a, b) => a - b),
      [...Array(40).keys()],
    );
    await tab.close();
  });

  test("a folder chosen with a file input is readable", async () => {
    await page.setContent("<input type=file webkitdirectory>");
    await page.setInputFiles("input", tempDir(FILES));
    assert.deepEqual(await page.evaluate(() => main.survey(document.querySelector("input").files)), SURVEY);
  });

  for (const method of ["webkitGetAsEntry", "getAsFileSystemHandle"]) {
    test(`a dropped folder is readable through ${method}`, async () => {
      await page.evaluate((name) => {
        document.ondragover = (event) => event.preventDefault();
        globalThis.dropped = new Promise((resolve) => {
          document.ondrop = (event) => {
            event.preventDefault();
            resolve(main.survey(event.dataTransfer.items[0][name]()));
          };
        });
      }, method);
      const session = await page.context().newCDPSession(page);
      const data = { items: [], files: [tempDir(FILES)], dragOperationsMask: 1 };
      for (const type of ["dragEnter", "dragOver", "drop"]) {
        await session.send("Input.dispatchDragEvent", { type, x: 400, y: 400, data });
      }
      assert.deepEqual(await page.evaluate(() => dropped), SURVEY);
    });
  }
});
