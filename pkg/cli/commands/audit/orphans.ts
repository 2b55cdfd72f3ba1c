import { lstatSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { orphansMarkdown } from "../../../audit/markdown.js";
import {
  allUnknown,
  CSV_HEADER,
  csvRows,
  merged,
  type OrphansReport,
  whyIncomplete,
} from "../../../audit/orphans.js";
import { type Found, search } from "../../../audit/search.js";
import { byNamespace, usageCsv } from "../../../audit/usage.js";
import { invalidInput } from "../../../base/error.js";
import { command, type ExitStatus, type Invocation } from "../../command.js";
import { displayName, readText, save, unwritable } from "../../files.js";
import { flag, oneOf, single, someOf } from "../../options.js";
import { Terminal } from "../../terminal.js";
import { checkOneOutput, FORMAT_OPTIONS } from "./format.js";
import { printOrphans, printRemarks } from "./orphans-summary.js";
import { failOn, ORPHANS_FINDINGS, printJson } from "./outcome.js";
import { ProgressBar } from "./progress.js";
import { SEARCH_OPTIONS, searchBase, searchInputs, searchSettings } from "./search-options.js";

const OPTIONS = {
  ...SEARCH_OPTIONS,
  output: single("FILE", "Write the orphans as CSV; an incomplete search leaves no file"),
  csv: flag("Print each table's bytes, for charging back"),
  by: single("ROWS", "What --csv has a row for: table, or namespace", oneOf(["table", "namespace"])),
  ...FORMAT_OPTIONS,
  all: flag("Print every row of the summary, not only the first"),
  "fail-on": someOf(ORPHANS_FINDINGS, "Also exit with 1 on any of"),
  shard: single("I/N", "Read one share of the tables, and print --json for --merge"),
  merge: flag("Join the --json reports of all shards, given as operands"),
};

async function readShard(path: string): Promise<OrphansReport> {
  const text = await readText(path);
  try {
    return JSON.parse(text);
  } catch {
    throw invalidInput(`${displayName(path)} is not the whole of what orphans --shard I/N --json prints`);
  }
}

function* csv({ rows }: Found): Generator<string> {
  yield CSV_HEADER;
  for (const text of rows("orphans")) yield csvRows(JSON.parse(text));
}

/** However this run ends, the last run's list must not be taken for its own. */
function clearOutput(given: Record<string, string[] | undefined>, operands: string[]): void {
  const { catalog = [], listing = [], output: [output] = [] } = given;
  if (output === undefined || output === "-") return;
  const inputs = [...catalog, ...listing, ...operands];
  if (inputs.some((input) => resolve(input) === resolve(output)))
    throw invalidInput(`--output ${displayName(output)} is also an input`);
  try {
    if (lstatSync(output, { throwIfNoEntry: false })?.isFile()) rmSync(output);
  } catch (thrown) {
    throw unwritable(output, thrown);
  }
}

async function present(invocation: Invocation<typeof OPTIONS>, found: Found): Promise<ExitStatus> {
  const { terminal, json, options } = invocation;
  const { output } = options;
  const errors = new Terminal(process.stderr);
  const pricePerGb = options["price-per-gb"];
  if (json) {
    const rest = { ...found.rest, namespaces: byNamespace(found.rest.tabulars) };
    await printJson(terminal, { orphans: found.rows("orphans"), unknown: allUnknown(found) }, rest);
  } else if (options.csv) terminal.write(usageCsv(found.rest, { by: options.by, pricePerGb }));
  else if (options.format === "markdown")
    terminal.write(orphansMarkdown(found.rest, { pricePerGb, all: options.all }));
  else printOrphans(output === "-" ? errors : terminal, found, options.all);
  if (json || options.csv) printRemarks(errors, found.rest, options.csv || output !== undefined);
  if (found.rest.incomplete) {
    const why = whyIncomplete(found.rest, ", with --skip NAME");
    errors.print(`${errors.paint("red", "refused")}: ${errors.paint("bold", why)}`);
  } else if (output !== undefined) {
    if (output !== "-") save(output, csv(found));
    else {
      for (const text of csv(found)) {
        terminal.write(text);
        await terminal.drained();
      }
    }
  }
  const status = failOn(errors, [...options["fail-on"], "damaged"], found.rest);
  return found.rest.incomplete ? 1 : status;
}

function checkOutputs({ json, options }: Invocation<typeof OPTIONS>): void {
  const isPage = options.format === "markdown";
  checkOneOutput({
    "--json": json,
    "--csv": options.csv,
    "--format markdown": isPage,
    "--output -": options.output === "-",
  });
  if (options.shard !== undefined && !options.merge) {
    if (options.output !== undefined || options["fail-on"].length > 0 || !json)
      throw invalidInput(
        "a shard offers nothing until it is merged: give it --json, and other outputs and --fail-on to --merge",
      );
  }
  if (options.by && !options.csv) throw invalidInput("--by goes with --csv");
  if (options["price-per-gb"] !== undefined && !isPage && !options.csv)
    throw invalidInput("--price-per-gb goes with --format markdown or --csv");
}

export const orphansCommand = command({
  name: "orphans",
  operands: "[URL...]",
  summary: "Account for every file by the tables' own metadata: orphans, missing files, history",
  details: [
    "URL is a live catalog, with credentials as for snapshot. Or give --catalog and --listing as for audit;",
    "a CSV needs a metadata_location column. Metadata is read from storage, or from the folder that is",
    "given as the listing. Without a listing, the warehouse is listed live. Nothing is ever deleted.",
    "It exits with 1 if a table is damaged, or if the search is incomplete, which gives no orphans.",
  ].join("\n"),
  options: OPTIONS,
  examples: [
    "orphans http://localhost:8181 --warehouse demo",
    "orphans --catalog snapshot.json --listing inventory/manifest.json --output orphans.csv",
    "orphans http://localhost:8181 --all-warehouses --format markdown --price-per-gb 0.023",
    "orphans --catalog s3://lake/hadoop-warehouse --csv --by namespace",
    "orphans --catalog ./lancedb",
    "orphans --merge shard-1.json shard-2.json",
  ],
  prepare: clearOutput,
  async run(invocation) {
    const { options } = invocation;
    checkOutputs(invocation);
    if (options.merge) {
      const perShard = ["catalog", "listing", "older-than", "skip", "shard"] as const;
      const unused = perShard.find((name) => options[name]?.length);
      if (unused) throw invalidInput(`--${unused} goes to each shard, not to --merge`);
      return present(invocation, merged(await Promise.all(invocation.operands.map(readShard))));
    }
    const bar = new ProgressBar();
    const inputs = await searchInputs(invocation);
    const base = await searchBase(invocation, inputs);
    const settings = { ...searchSettings(invocation, bar), base, shard: options.shard };
    const finish = (found: Found): Promise<ExitStatus> => {
      bar.clear();
      return present(invocation, found);
    };
    return search(inputs, settings, finish).finally(() => bar.clear());
  },
});
