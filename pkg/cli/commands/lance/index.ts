import type { Command } from "../../command.js";

export const lanceCommands: Command[] = [];
