import type { Command } from "../../command.js";

export const layoutCommands: Command[] = [];
