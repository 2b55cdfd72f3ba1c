import type { Command } from "../../command.js";
import { applyCommand } from "./apply.js";
import { checkCommand } from "./check.js";
import { compareCommand } from "./compare.js";
import { diffCommand } from "./diff.js";
import { explainCommand } from "./explain.js";
import { moveCommand } from "./move.js";
import { preflightCommand } from "./preflight.js";
import { previewCommand } from "./preview.js";
import { simulateCommand } from "./simulate.js";

export const layoutCommands: Command[] = [
  checkCommand,
  previewCommand,
  moveCommand,
  compareCommand,
  simulateCommand,
  preflightCommand,
  explainCommand,
];

export const warehouseCommands: Command[] = [applyCommand, diffCommand];
