import { auditCsv } from "../../../audit/csv.js";
import type { AuditReport } from "../../../audit/generated.js";
import { type AuditProgress, AuditSession } from "../../../audit/session.js";
import { invalidInput } from "../../../base/error.js";
import { isUri } from "../../../base/uri.js";
import { command, type Invocation } from "../../command.js";
import { givenEncoding } from "../../files.js";
import { flag, positiveNumber, repeated, single, someOf } from "../../options.js";
import { counted, Terminal } from "../../terminal.js";
import {
  auditSettings,
  baseOfListing,
  CATALOG_OPTIONS,
  nodeGunzip,
  openSources,
  readCatalog,
  SETTING_OPTIONS,
  storageAccess,
} from "./inputs.js";
import { AUDIT_FINDINGS, failOn, printJson } from "./outcome.js";
import { ProgressBar } from "./progress.js";
import { printCaveats, printOverlapsAlone, printReport, printWarnings } from "./summary.js";
import { readAll } from "./threads.js";

const OPTIONS = {
  ...CATALOG_OPTIONS,
  listing: repeated("FILE|URI", "The bucket's objects. Without any, only overlaps are found"),
  csv: flag("Print a row for each table and folder"),
  all: flag("Print every row of the summary, not only the largest"),
  "fail-on": someOf(AUDIT_FINDINGS, "Exit with 1 on any of"),
  ...SETTING_OPTIONS,
  threads: single("N", "Files to read at once; by default one a core, or one for Parquet", positiveNumber),
};

async function runAudit(invocation: Invocation<typeof OPTIONS>, paths: string[]): Promise<AuditReport> {
  const catalogPath = invocation.options.catalog;
  if (!catalogPath) throw invalidInput("usage: lakepath audit --catalog FILE [--listing FILE|URI]");
  if (catalogPath === "-" && paths.includes("-")) throw invalidInput("only one input can be standard input");
  const settings = auditSettings(invocation);
  const { threads } = invocation.options;
  const access = storageAccess(invocation);
  const catalog = await readCatalog(catalogPath, access);
  settings.base ??= await baseOfListing(catalog, paths);

  const bar = new ProgressBar();
  const byThread: AuditProgress[] = [];
  const show = (thread: number, progress: AuditProgress): void => {
    byThread[thread] = progress;
    const sum = (key: "objects" | "bytesRead"): number =>
      byThread.reduce((total, each) => total + each[key], 0);
    const total = byThread[0]?.bytesTotal;
    bar.update(total && sum("bytesRead") / total, () => counted(sum("objects"), "object"));
  };
  const options = {
    ...settings,
    gunzip: nodeGunzip,
    encoding: givenEncoding(),
    onProgress: (progress: AuditProgress) => show(0, progress),
  };
  return AuditSession.run(catalog, options, async (session) => {
    const isCopy = settings.base !== undefined || isUri(session.base);
    const sources = await openSources(paths, access, isCopy);
    await readAll(session, await session.plan(sources), { catalog, settings, access, threads }, show);
    bar.clear();
    if (!invocation.json) return session.report();
    const { rest, rows } = session.reportInPieces();
    await printJson(invocation.terminal, { tabulars: rows }, rest);
    return rest;
  }).finally(() => bar.clear());
}

export const auditCommand = command({
  name: "audit",
  operands: "[LISTING...]",
  summary: "Attribute a bucket's objects to tables, and find the folders that none claims",
  details: [
    "A listing's format is detected, gzipped or not: aws s3 ls --recursive, aws s3api list-objects-v2,",
    "an S3 Inventory's manifest.json, rclone lsjson, mc ls --json, s5cmd ls, a CSV with key and size columns, or",
    "one key or URI a line. A folder or an s3:// prefix is listed live. Nothing is ever deleted.",
    "An audit reads no metadata, so an unclaimed folder may be in use: lakepath orphans tells.",
  ].join("\n"),
  options: OPTIONS,
  examples: [
    "audit --catalog snapshot.json --listing s3://lake/wh",
    "audit --catalog snapshot.json --listing inventory/manifest.json --fail-on unclaimed,overlap",
    "audit --catalog tables.csv --listing rclone.json --base s3://lake/wh --csv",
    "audit --catalog ./lancedb --listing ./lancedb",
  ],
  async run(invocation) {
    const { json, options, terminal } = invocation;
    if (json && options.csv) throw invalidInput("choose one of --json and --csv");
    const paths = [...new Set([...options.listing, ...invocation.operands])];
    const unanswered = options["fail-on"].find(
      (name) => paths.length === 0 && name !== "overlap" && name !== "incomplete",
    );
    if (unanswered) throw invalidInput(`--fail-on ${unanswered} needs --listing FILE|URI`);
    const report = await runAudit(invocation, paths);
    const errors = new Terminal(process.stderr);
    if (options.csv) {
      terminal.write(auditCsv(report));
      printWarnings(errors, report, options.all);
      printCaveats(errors, report);
    } else if (!json) (paths.length > 0 ? printReport : printOverlapsAlone)(terminal, report, options.all);
    return failOn(errors, options["fail-on"], report);
  },
});
