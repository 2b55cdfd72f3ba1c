import type { Command } from "../../command.js";
import { changeCommands } from "./change.js";
import { inspectCommands } from "./inspect.js";
import { maintenanceCommands } from "./maintain.js";
import { optimizeCommand } from "./optimize.js";
import { routeCommand } from "./route.js";
import { rowCommands } from "./rows.js";
import { tableCommands } from "./tables.js";
import { versionCommands } from "./versions.js";
import { writeListingCommand } from "./write-listing.js";

export const lanceCommands: Command[] = [
  routeCommand,
  ...inspectCommands,
  ...tableCommands,
  ...rowCommands,
  optimizeCommand,
  ...versionCommands,
  ...changeCommands,
  ...maintenanceCommands,
  writeListingCommand,
];
