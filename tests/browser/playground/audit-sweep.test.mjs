// The Audit view's rehearsal of a sweep, and its comparison of reports, each beside the command's own answer.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { s3 } from "lakepath/adapters";
import {
  CLI,
  icebergTable,
  lakepath,
  needs,
  startMinio,
  succeed,
  tempDir,
  tempFile,
} from "../../support/index.mjs";
import {
  assertAccessible,
  card,
  copied,
  downloaded,
  field,
  fillKeys,
  press,
  sees,
  usePlayground,
} from "./session.mjs";

const SWEEP = "What a sweep would take";
const ORPHANS = "Orphans, missing files and history";
const CATALOG = "Ada's tables.csv";
const STRAY = "wh/t/data/stray <b>.parquet";

const table = icebergTable("s3://lake/wh/t", [
  { id: 1, manifests: [{ name: "m", entries: ["data/a.parquet"] }] },
]);
const FILES = {
  ...Object.fromEntries([...table.files].map(([uri, bytes]) => [uri.slice("s3://lake/".length), bytes])),
  "wh/t/data/a.parquet": Buffer.from("x"),
  [STRAY]: Buffer.alloc(2 ** 20),
};

const warehouse = () => tempDir({ ...FILES, [CATALOG]: `name,metadata_location\ns.t,${table.start}\n` });

async function giveCatalog(page, root) {
  await sees(page, "Showing a sample");
  await page.getByLabel(/^Catalog.*lakepath snapshot/).setInputFiles(join(root, CATALOG));
  await field(page, "An orphan is older than").selectOption("0");
}

/** Runs the page's command as a shell would, and gives the files that it would move. */
async function movedByCommand(page, cwd, env) {
  const command = await copied(page, "Copy the command");
  const script = `lakepath() { "$0" '${CLI}' "$@"; }; ${command} --json`;
  const { stdout } = await succeed("sh", ["-c", script, process.execPath], { cwd, env });
  const report = JSON.parse(stdout);
  assert.equal(report["dry-run"], true);
  return report.moved.map(({ location }) => location);
}

describe("sweeps and growth in the Audit view", await needs("chromium", "minio"), () => {
  const visit = usePlayground();

  test("a sweep of a folder stops where the command would, and takes what it would", () =>
    visit("Audit", async (page) => {
      const root = warehouse();
      await giveCatalog(page, root);
      await card(page, ORPHANS).locator("[type=file]").setInputFiles(join(root, "wh"));
      await press(page, "Rehearse a sweep");
      await sees(card(page, SWEEP), "It would stop, and move nothing");
      await field(page, "Stop past").selectOption("Any share");
      await sees(card(page, SWEEP), "It would move 1.0 MiB in 1 file");
      await page.getByText("To the trash: 1 file").click();
      await sees(card(page, SWEEP), `s3://lake/${STRAY}`);
      await assertAccessible(page);
      assert.deepEqual(await movedByCommand(page, root), [`s3://lake/${STRAY}`]);
    }));

  test("a sweep of a bucket only reads, and its command holds no key", async (t) => {
    const minio = await startMinio();
    t.after(minio.stop);
    const bucket = s3({ bucket: "lake", ...minio.storageOptions });
    for (const [key, bytes] of Object.entries(FILES)) await bucket.put(key, bytes);
    const before = await bucket.list("");
    const root = warehouse();
    const { aws_access_key_id: id, aws_secret_access_key: secret } = minio.storageOptions;
    await visit(
      "Audit",
      async (page) => {
        await giveCatalog(page, root);
        await press(page, "From the bucket…");
        await fillKeys(page, minio);
        await press(page, "Read");
        await field(page, "Stop past").selectOption("Any share");
        await press(page, "Rehearse a sweep");
        await sees(card(page, SWEEP), "It would move 1.0 MiB in 1 file");
        assert.ok(!(await card(page, SWEEP).innerText()).includes(secret));
        const env = {
          AWS_ACCESS_KEY_ID: id,
          AWS_SECRET_ACCESS_KEY: secret,
          AWS_ENDPOINT: minio.endpoint,
          AWS_ENDPOINT_URL: minio.endpoint,
          AWS_REGION: "us-east-1",
          AWS_EC2_METADATA_DISABLED: "true",
        };
        assert.deepEqual(await movedByCommand(page, root, env), [`s3://lake/${STRAY}`]);
      },
      { expected: /404/ },
    );
    assert.deepEqual(await bucket.list(""), before);
  });

  test("growth is shown from a report to the search or to another, and other files are refused", () =>
    visit("Audit", async (page) => {
      const root = warehouse();
      const search = ["orphans", "--catalog", CATALOG, "--listing", "wh", "--base", "s3://lake/wh", "--json"];
      const may = tempFile(
        "may.json",
        (await lakepath([...search, "--older-than", "0"], { cwd: root })).stdout,
      );
      writeFileSync(join(root, "wh/t/data/more.parquet"), Buffer.alloc(2 ** 21));
      await giveCatalog(page, root);
      await card(page, ORPHANS).locator("[type=file]").setInputFiles(join(root, "wh"));
      await sees(page, "in 2 orphans");
      await page.getByLabel(/^Old report/).setInputFiles(may);
      await page.getByRole("row", { name: "s.t 1.0 MiB 3.0 MiB +2.0 MiB" }).waitFor();
      await assertAccessible(page);

      const june = await downloaded(page, "Save the search's report");
      assert.equal(JSON.parse((await lakepath(["diff", may, june, "--json"])).stdout).total.growth, 2 ** 21);
      await page.getByLabel(/^New report/).setInputFiles(may);
      await page.getByLabel(/^Old report/).setInputFiles(june);
      await sees(card(page, "Growth"), ": -2.0 MiB");
      await page.getByLabel(/^Old report/).setInputFiles(join(root, CATALOG));
      await sees(card(page, "Growth"), `${CATALOG} is not JSON`);
      await page.getByLabel(/^Old report/).setInputFiles(tempFile("other.json", "{}"));
      await sees(card(page, "Growth"), "the old report is not what lakepath orphans --json prints");
    }));
});
