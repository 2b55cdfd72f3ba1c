#!/usr/bin/env node
import "../entries/load-node.js";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { invalidInput, LakepathError } from "../base/error.js";
import { machine } from "../base/machine.js";
import { type Command, EXIT_STATUS, type ExitStatus } from "./command.js";
import { GROUPS } from "./commands/index.js";
import { printDiagnostic, printRemark } from "./diagnostics.js";
import { readText, setEncoding } from "./files.js";
import { optionsOf, printHelp, printOverview, usage } from "./help.js";
import { plain, Terminal } from "./terminal.js";

type Given = Record<string, string[] | undefined>;

function parse(command: Command, args: string[]): { given: Given; operands: string[] } {
  const options = Object.fromEntries(
    optionsOf(command).map(([name, { placeholder }]) => [
      name,
      { type: placeholder ? "string" : "boolean", multiple: true } as const,
    ]),
  );
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const given = Object.entries(values).map(([name, each]) => [name, each?.map(String)]);
    return { given: Object.fromEntries(given), operands: positionals };
  } catch (thrown) {
    const [cause] = (thrown as Error).message.split(/\.\s/);
    throw invalidInput(`${cause}; see lakepath ${command.name} --help`);
  }
}

/** Taking only the last would answer another question than the one that was asked. */
function refuseRepeats(command: Command, given: Given): void {
  for (const [name, { placeholder, repeatable }] of optionsOf(command)) {
    const count = given[name]?.length ?? 0;
    if (placeholder && !repeatable && count > 1)
      throw invalidInput(`--${name} takes one value, but was given ${count} times`);
  }
}

function checkOperandCount(command: Command, count: number): void {
  const operands = command.operands.split(" ").filter(Boolean);
  const least = operands.filter((operand) => !operand.startsWith("[")).length;
  const most = command.operands.includes("...") ? Number.POSITIVE_INFINITY : operands.length;
  if (count < least || count > most) throw invalidInput(`usage: ${usage(command)}`);
}

async function run(args: string[], terminal: Terminal): Promise<ExitStatus> {
  if (args[0] === "--version") {
    terminal.print(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
    return 0;
  }
  // Node has already put this character in place of such bytes, and a name would be stored with it.
  const damaged = args.findIndex((arg) => arg.includes("\ufffd"));
  if (damaged >= 0) throw invalidInput(`argument ${damaged + 1} is not UTF-8; set the terminal to UTF-8`);
  const words =
    args[0] === "help" ? [...args.slice(1), "--help"] : args.map((arg) => (arg === "-h" ? "--help" : arg));
  const commands = Object.values(GROUPS).flat();
  const command = commands.find(({ name }) => name.split(" ").every((word, index) => words[index] === word));
  if (!command) {
    const isGroup = commands.some(({ name }) => name.startsWith(`${words[0]} `));
    const name = words.slice(0, isGroup ? 2 : 1);
    if (name.at(-1) === "--json") throw invalidInput("--json goes after the command; see lakepath --help");
    if (name.length > Number(isGroup) && name.at(-1) !== "--help") {
      throw invalidInput(`unknown command "${name.join(" ")}"; see lakepath --help`);
    }
    printOverview(terminal, GROUPS);
    return words.includes("--help") ? 0 : 2;
  }
  const { given, operands } = parse(command, words.slice(command.name.split(" ").length));
  if (given.help) {
    printHelp(terminal, command);
    return 0;
  }
  refuseRepeats(command, given);
  checkOperandCount(command, operands.length);
  command.prepare?.(given, operands);
  const options = Object.fromEntries(
    optionsOf(command).map(([name, option]) => [name, option.read(given[name] ?? [], `--${name}`)]),
  );
  setEncoding(given.encoding?.[0] ?? "utf-8");
  machine.readText = readText;
  return command.run({ operands, options, json: given.json !== undefined, terminal });
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // The reader left early, as `| head` does.
  if (error.code === "EPIPE") process.exit();
  process.stderr.write(`error: cannot write the output: ${plain(error.message)}\n`, () => process.exit(3));
});

const args = process.argv.slice(2);
const terminal = new Terminal(process.stdout);
try {
  process.exitCode = await run(args, terminal);
} catch (thrown) {
  if (!(thrown instanceof LakepathError)) throw thrown;
  try {
    if (args.includes("--json"))
      terminal.printJson({ error: thrown.code, message: thrown.message, diagnostic: thrown.diagnostic });
  } catch {
    // The output may be what failed. Standard error says so below.
  }
  const errors = new Terminal(process.stderr);
  if (thrown.diagnostic?.span) printDiagnostic(errors, { ...thrown.diagnostic, message: thrown.message });
  else {
    errors.print(`${errors.paint("red", "error")}: ${plain(thrown.message)}`);
    if (thrown.diagnostic?.help) printRemark(errors, "help", thrown.diagnostic.help);
  }
  process.exitCode = EXIT_STATUS[thrown.kind];
}
