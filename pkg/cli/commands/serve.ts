import type { Command } from "../command.js";

export const serveCommands: Command[] = [];
