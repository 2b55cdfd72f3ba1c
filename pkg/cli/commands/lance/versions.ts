import { invalidInput } from "../../../base/error.js";
import { type Command, command, type ExitStatus } from "../../command.js";
import { flag, single, wholeNumber } from "../../options.js";
import { counted, plain } from "../../terminal.js";
import { CARE_DETAILS, CARE_OPTIONS, careFor, namespaceOf } from "./care.js";
import { CONNECT_OPTIONS } from "./open.js";
import { openTable, report } from "./table-command.js";

const DEFAULT_LIMIT = 20;

const history = command({
  name: "lance history",
  operands: "ROOT ID",
  summary: "List a table's versions and tags, newest first",
  options: {
    limit: single("N", `How many versions (${DEFAULT_LIMIT})`, wholeNumber),
    all: flag("Every version"),
    ...CONNECT_OPTIONS,
  },
  examples: ["lance history ./data prod/items", "lance history ./data prod/items --all --json"],
  async run(invocation): Promise<ExitStatus> {
    const { terminal, options } = invocation;
    const limit = options.all ? Infinity : (options.limit ?? DEFAULT_LIMIT);
    const table = await openTable(invocation);
    const listed = await table.listVersions(options.all ? {} : { limit: limit + 1 });
    const versions = listed.reverse().slice(0, limit);
    const more = listed.length > limit;
    const tags = await (await table.tags()).list();
    if (invocation.json) {
      terminal.printJson({ versions, more, tags });
      return 0;
    }
    const onMain = Object.entries(tags).filter(([, { branch = "main" }]) => branch === "main");
    const rows = versions.map(({ version, timestamp }) => {
      const names = onMain.filter(([, tag]) => tag.version === version).map(([name]) => name);
      return [`${version}`, timestamp.toISOString(), names.join(", ")];
    });
    terminal.printTable(rows, { header: ["VERSION", "MADE", "TAGS"] });
    if (more) terminal.print("There are older versions; --all lists them");
    for (const [name, { version }] of onMain.filter(
      ([, tag]) => tag.version < (versions.at(-1)?.version ?? 0),
    ))
      terminal.print(`  ${plain(name)} is version ${version}`);
    return 0;
  },
});

const tag = command({
  name: "lance tag",
  operands: "ROOT ID NAME [VERSION]",
  summary: "Give a table's version a name, which keeps it through cleanups",
  details: "Without VERSION it is the latest. lance history lists the tags.",
  options: {
    update: flag("Point a tag that exists at this version"),
    delete: flag("Remove the tag, and leave the version"),
    ...CONNECT_OPTIONS,
  },
  examples: ["lance tag ./data prod/items before-import", "lance tag ./data prod/items stable 12 --update"],
  async run(invocation): Promise<ExitStatus> {
    const { terminal, options } = invocation;
    const [, , name = "", given] = invocation.operands;
    if (options.delete && (options.update || given !== undefined))
      throw invalidInput("--delete takes neither --update nor a VERSION");
    const table = await openTable(invocation);
    const tags = await table.tags();
    let version = given === undefined ? await table.version() : wholeNumber(given, "VERSION");
    if (options.delete) {
      version = await tags.getVersion(name);
      await tags.delete(name);
    } else {
      await tags[options.update ? "update" : "create"](name, version);
    }
    if (invocation.json) terminal.printJson({ tag: name, version, deleted: options.delete });
    else
      terminal.print(
        `${terminal.paint("bold", name)} ${options.delete ? "no longer names" : "names"} version ${version}`,
      );
    return 0;
  },
});

const restore = command({
  name: "lance restore",
  operands: "ROOT ID [VERSION]",
  summary: "Roll a table back to a version or tag",
  details:
    "That version is committed again as the next one, so those in between stay and can be restored in turn.",
  options: { tag: single("NAME", "In place of VERSION"), ...CONNECT_OPTIONS },
  examples: ["lance restore ./data prod/items 12", "lance restore ./data prod/items --tag before-import"],
  async run(invocation): Promise<ExitStatus> {
    const given = invocation.operands[2];
    const name = invocation.options.tag;
    if ((given === undefined) === (name === undefined))
      throw invalidInput("give either VERSION or --tag NAME");
    const table = await openTable(invocation);
    // A tag may be all digits, so only --tag can name such a one.
    await table.checkout(name ?? (/^\d+$/.test(given ?? "") ? Number(given) : (given ?? "")));
    await table.restore();
    return report(invocation, table);
  },
});

const cleanup = command({
  name: "lance cleanup",
  operands: "ROOT [ID]",
  summary: "Delete a table's old versions, and the files that only they name",
  details: `The latest version stays, with tagged ones, what branches and clones read, and any file that no version names. A reader that is still on a deleted version fails. If it is cut short, run it again. ${CARE_DETAILS}`,
  options: {
    "older-than": single("AGE", "A version stays this long after a newer one replaced it (7d)"),
    "dry-run": flag("Only count what would be deleted"),
    ...CARE_OPTIONS,
    ...CONNECT_OPTIONS,
  },
  examples: [
    "lance cleanup ./data prod/items --dry-run",
    "lance cleanup ./data prod/items --older-than 12h",
    "lance cleanup ./data --namespace prod",
  ],
  async run(invocation): Promise<ExitStatus> {
    const { terminal } = invocation;
    const dryRun = invocation.options["dry-run"];
    const olderThan = invocation.options["older-than"];
    const namespace = namespaceOf(invocation);
    if (namespace)
      return careFor(invocation, dryRun, (db, budget) =>
        db.cleanupTables(namespace, { olderThan, dryRun, ...budget }),
      );
    const table = await openTable(invocation);
    const cleaned = await table.cleanupOldVersions({ olderThan, dryRun });
    const { versions, filesRemoved: files, bytesRemoved: bytes } = cleaned;
    const counts = `${counted(versions.length, "version")} and ${counted(files, "other file")}`;
    if (invocation.json) terminal.printJson({ versions, files, bytes, "dry-run": dryRun });
    else terminal.print(`${dryRun ? "Would delete" : "Deleted"} ${counts}, ${counted(bytes, "byte")}`);
    return 0;
  },
});

export const versionCommands: Command[] = [history, tag, restore, cleanup];
