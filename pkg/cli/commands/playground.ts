import type { Command } from "../command.js";

export const playgroundCommands: Command[] = [];
