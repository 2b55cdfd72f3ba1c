// A real browser on the real `lakepath playground`. A test fails on any error in the page's console.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium, launchFirefox, startLakepath, tempDir } from "../../support/index.mjs";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

const IS_FIREFOX = process.env.LAKEPATH_BROWSER === "firefox";
const WAIT_MS = Number(process.env.WAIT_MS ?? 60_000);
const downloadsPath = tempDir();

/** Call it in a suite, to start the server and the browser for the suite's tests. */
export function usePlayground() {
  let server;
  let browser;
  before(async () => {
    const launched = IS_FIREFOX ? launchFirefox({ downloadsPath }) : launchChromium();
    [server, browser] = await Promise.all([startLakepath(["playground", "--port", "0"]), launched]);
  });
  after(() => Promise.all([browser?.close(), server?.stop()]));

  /** Runs `steps` on a new page. `expected` matches the console errors that the test provokes. */
  return async (view, steps, { url = server.url, expected, ...options } = {}) => {
    const permissions = IS_FIREFOX ? [] : ["clipboard-read", "clipboard-write"];
    const context = await browser.newContext({
      viewport: { width: 1440, height: 1000 },
      permissions,
      ...options,
    });
    context.setDefaultTimeout(WAIT_MS);
    const page = await context.newPage();
    const errors = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.stack));
    try {
      await page.goto(url);
      if (view) await show(page, view);
      await steps(page);
      assert.deepEqual(
        errors.filter((error) => !expected?.test(error)),
        [],
      );
    } finally {
      await context.close();
    }
  };
}

export const show = (page, view) => page.getByRole("navigation").getByRole("button", { name: view }).click();
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const field = (page, name) => page.getByLabel(name, { exact: true }).filter({ visible: true });
export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const tree = (page, name) => page.getByRole("tree", { name, exact: true });

export function row(page, treeName, label) {
  return tree(page, treeName)
    .getByRole("treeitem")
    .filter({ has: page.getByTitle(label, { exact: true }) });
}

export async function chooseExample(page, title) {
  await press(page, "Examples");
  await page.getByRole("dialog").getByRole("button", { name: title }).first().click();
}

/** Replaces an editor's text as a paste would. */
export async function paste(page, editor, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await field(page, editor).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("ControlOrMeta+v");
}

export async function copied(page, button) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await press(page, button);
  for (;;) {
    const text = await page.evaluate(() => navigator.clipboard.readText());
    if (text) return text;
    assert.equal(await page.getByText("Could not copy").count(), 0);
  }
}

/** Firefox's driver does not tell of a download that a script starts, so its folder is watched. */
async function savedByFirefox(page, button) {
  const earlier = readdirSync(downloadsPath);
  await press(page, button);
  for (const start = Date.now(); Date.now() - start < WAIT_MS; await sleep(50)) {
    const [name, ...parts] = readdirSync(downloadsPath).filter((name) => !earlier.includes(name));
    const path = name && !name.endsWith(".part") && parts.length === 0 && join(downloadsPath, name);
    if (path && statSync(path).size > 0) return path;
  }
  assert.fail(`${button} saved no file`);
}

export async function downloaded(page, button) {
  if (IS_FIREFOX) return savedByFirefox(page, button);
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  return download.path();
}

export async function assertAccessible(page) {
  await page.evaluate(AXE);
  const { violations } = await page.evaluate("axe.run()");
  assert.deepEqual(
    violations.map(({ id, nodes: [first] }) => `${id}: ${first.html} ${first.failureSummary}`),
    [],
  );
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page fits");
}

/** Drags a file or folder from the desktop onto the element with this text. */
export async function drop(page, text, path) {
  const { x, y } = await page.getByText(text).boundingBox();
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await browser.send("Input.dispatchDragEvent", { type, x, y, data });
}

/** With the spaces that a paste brings along. */
export async function fillKeys(page, { endpoint, storageOptions }) {
  await field(page, "Endpoint").fill(`${endpoint} `);
  await field(page, "Access key id").fill(` ${storageOptions.aws_access_key_id}`);
  await field(page, "Secret access key").fill(`${storageOptions.aws_secret_access_key} `);
}
