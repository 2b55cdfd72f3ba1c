// npm run build [-- --dev]
import { ensureBuilt } from "./lib/stamp.mjs";

await ensureBuilt({ dev: process.argv.includes("--dev") });
