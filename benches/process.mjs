// The CPU time of whole processes, each pinned to one core.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { which } from "../scripts/lib/shell.mjs";
import { CLI } from "../tests/support/index.mjs";
import { median } from "./measure.mjs";

const PIN = which("taskset") ? ["taskset", "--cpu-list", "0"] : [];

/** Linux carries a parent's peak over into `maxRSS`, but not into `VmHWM`. */
const PRINT_PEAK = `import { existsSync, readFileSync } from "node:fs";
process.on("exit", () => console.error(existsSync("/proc/self/status")
  ? readFileSync("/proc/self/status", "utf8").match(/VmHWM:\\s*(\\d+)/)[1] : process.resourceUsage().maxRSS));`;

/** Runs its arguments, and writes the user and system time of the shell and then of them to descriptor 3. */
const TIMED = ["sh", "-c", '"$@" && times >&3', "sh"];

/** @param {string} times */
function cpuSeconds(times) {
  const parts = [...times.matchAll(/(\d+)m(\d+)[.,](\d+)s/g)].slice(2);
  assert.equal(parts.length, 2, times);
  return parts.reduce(
    (sum, [, minutes, whole, rest]) => sum + Number(minutes) * 60 + Number(`${whole}.${rest}`),
    0,
  );
}

// Extra certificates are parsed at every start of Node, and few users have them.
const { NODE_EXTRA_CA_CERTS: _, ...env } = process.env;

/**
 * @param {string[]} command
 * @param {string} cwd
 * @param {number} runs
 */
export function timeProcess(command, cwd, runs) {
  const [program = "", ...args] = [...TIMED, ...PIN, ...command];
  const results = Array.from({ length: runs }, () => {
    const output = openSync(join(cwd, "output"), "w");
    const run = spawnSync(program, args, { cwd, env, stdio: ["ignore", output, "pipe", "pipe"] });
    const { status, stderr } = run;
    closeSync(output);
    assert.equal(status, 0, String(stderr));
    const seconds = cpuSeconds(String(run.output[3]));
    return { seconds, megabytes: (Number(String(stderr).trim().split("\n").at(-1)) * 1024) / 1e6 };
  });
  return {
    seconds: median(results.map(({ seconds }) => seconds)),
    megabytes: Math.max(...results.map(({ megabytes }) => megabytes)),
    result: JSON.parse(readFileSync(join(cwd, "output"), "utf8")),
  };
}

/**
 * @param {string[]} args Must make it print JSON.
 * @param {string} cwd
 * @param {number} runs
 */
export function timeLakepath(args, cwd, runs) {
  const preload = `data:text/javascript,${encodeURIComponent(PRINT_PEAK)}`;
  return timeProcess([process.execPath, "--import", preload, CLI, ...args], cwd, runs);
}
