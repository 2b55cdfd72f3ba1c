import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { planMove } from "lakepath";
import { CREDENTIAL } from "../../lakekeeper/moves/stand-in.mjs";
import { company, NAMED, take } from "../../lakekeeper/moves/trees.mjs";
import { lakepath, needs, ROOT, tempFile } from "../../support/index.mjs";
import {
  card,
  chooseExample,
  copied,
  downloaded,
  field,
  press,
  row,
  sees,
  usePlayground,
} from "./session.mjs";

const SNAPSHOT = JSON.parse(readFileSync(join(ROOT, "examples/audit/snapshot.json"), "utf8"));
const PROFILE = { type: "gcs", bucket: "lake" };
const file = (value) => tempFile("input.json", JSON.stringify(value));

/** Of the same warehouse, time and size. */
function twin(change) {
  const other = structuredClone(SNAPSHOT);
  change(other.tabulars);
  return other;
}

async function startFrom(page, value) {
  await press(page, "Start from…");
  await page.getByRole("dialog").locator("[type=file]").setInputFiles(file(value));
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

describe("what the Simulate view is given", await needs("chromium"), () => {
  const visit = usePlayground();
  const needed = (page) => card(page, "A snapshot is needed");
  const give = (page, value) => needed(page).locator("[type=file]").setInputFiles(file(value));

  test("a second snapshot of the same warehouse, time and size does not take over a rehearsal", () =>
    visit("Simulate", async (page) => {
      const other = twin((all) =>
        Object.assign(
          all.find(({ name }) => name === "customer"),
          { name: "buyer" },
        ),
      );
      await startFrom(page, SNAPSHOT);
      await row(page, "Catalog", "customer").waitFor();
      const link = await copied(page, "Share");
      await startFrom(page, other);
      await row(page, "Catalog", "buyer").waitFor();
      await press(page, "Undo");
      await row(page, "Catalog", "customer").waitFor();

      await page.goto(link);
      await page.reload();
      await give(page, other);
      await sees(page, "Run the steps on it anyway");
      await give(page, Object.fromEntries(Object.entries(SNAPSHOT).reverse()));
      await row(page, "Catalog", "customer").waitFor();
    }));

  test("steps that name their snapshot without an id run on it", () =>
    visit("Simulate", async (page) => {
      const { warehouse, namespaces, tabulars, "taken-at": time } = SNAPSHOT;
      const name = `On the snapshot of ${warehouse.name}, taken at ${time} (${namespaces.length} namespaces, ${tabulars.length} tabulars)`;
      const scenario = { name, steps: [{ op: "create-namespace", namespace: "fresh" }] };
      await startFrom(page, [scenario, scenario]);
      await sees(page, "The file holds 2 scenarios");
      await give(page, SNAPSHOT);
      await sees(card(page, "Lakekeeper's answer"), "fresh: accepted");
    }));

  test("a plan keeps its steps when its snapshot is opened, and runs on no other unasked", () =>
    visit("Simulate", async (page) => {
      const from = SNAPSHOT.tabulars.find(({ name }) => name === "customer").namespace;
      const plan = planMove(SNAPSHOT, from, "elsewhere", { force: true });
      await startFrom(page, plan);
      await needed(page).waitFor();
      await startFrom(
        page,
        twin((all) =>
          Object.assign(
            all.find(({ name }) => name === "customer"),
            { name: "buyer" },
          ),
        ),
      );
      await sees(page, "Undo brings them back");
      await press(page, "Undo");
      await needed(page).waitFor();
      await startFrom(page, SNAPSHOT);
      await row(page, "Catalog", "elsewhere").waitFor();
      await sees(page, `Step ${plan.steps.length} of ${plan.steps.length}`);
    }));

  test("further scenarios, further files and unmet expectations are mentioned", () =>
    visit("Simulate", async (page) => {
      const create = (namespace, expect) => ({ op: "create-namespace", namespace, expect });
      const steps = [create("a", { status: 409 }), create("b")];
      await startFrom(page, [
        { name: "one", "storage-profile": PROFILE, steps },
        { name: "two", "storage-profile": PROFILE, steps: [] },
      ]);
      await sees(page, "The file holds 2 scenarios");
      await sees(page, "1 expectation is not met");
      await sees(card(page, "Timeline").getByRole("listitem").nth(1), "not as expected");
      await press(page, "Go to step 1");
      await sees(page, "Step 1 of 2");
      await startFrom(page, { "storage-profile": PROFILE, expect: { "base-location": "gs://pond" }, steps });
      await sees(page, "2 expectations are not met");
      await sees(page, "Creating the warehouse:");

      await press(page, "Start from…");
      const dataTransfer = await page.evaluateHandle(() => {
        const transfer = new DataTransfer();
        for (const name of ["a.json", "b.json"]) transfer.items.add(new File(["{}"], name));
        return transfer;
      });
      await page.getByRole("dialog").locator(".drop").dispatchEvent("drop", { dataTransfer });
      await sees(page, "drop one file at a time");
    }));

  for (const width of [700, 1120, 1280]) {
    test(`the tree stays where it is during a drag, at ${width} pixels`, () =>
      visit(
        undefined,
        async (page) => {
          await chooseExample(page, "A year's table, archived");
          await sees(page, "Step 7 of 7");
          const target = row(page, "Catalog", "archive");
          await row(page, "Catalog", "customers").hover();
          const { x, y } = await target.boundingBox();
          await page.mouse.down();
          for (const offset of [90, 100, 110]) await page.mouse.move(x + offset, y + 14, { steps: 3 });
          await sees(row(page, "Catalog", "customers"), "moving");
          assert.equal((await target.boundingBox()).y, y);
          await sees(card(page, "Lakekeeper's answer"), "into archive");
          assert.equal((await target.boundingBox()).y, y);
          await page.mouse.up();
          await card(page, "archive.customers").waitFor();
        },
        { viewport: { width, height: 1000 } },
      ));
  }

  test("a plan's dialog counts the steps that are rehearsed, and its command runs", async (t) => {
    const server = company(NAMED, { isSoft: true });
    server.step({ op: "drop-table", namespace: "hr.pay", name: "bonus" });
    const served = await server.serve();
    t.after(served.stop);
    await visit("Simulate", async (page) => {
      await startFrom(page, await take(server));
      await row(page, "Catalog", "pay").click();
      await press(page, "Plan a move…");
      await field(page, "To").fill("open.pay");
      await page.getByLabel("Move protected namespaces too").check();
      await press(page, "Plan");
      const heading = await page.getByRole("heading", { name: "steps, by switch-layout" }).textContent();
      const operands = {
        URL: served.url,
        "plan.json": await downloaded(page, "Download the plan"),
        "credential.json": file(CREDENTIAL),
      };
      const [, ...words] = (await page.getByText(/^lakepath apply /).textContent()).split(" ");
      const { status, stdout, stderr } = await lakepath([
        ...words.map((word) => operands[word] ?? word),
        "--yes",
      ]);
      assert.equal(status, 0, stdout + stderr);
      assert.ok(server.namespace(["open", "pay"], true));
      await press(page, "Rehearse");
      const total = Number.parseInt(heading, 10);
      await sees(page, `Step ${total} of ${total}`);
    });
  });
});
