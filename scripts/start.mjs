// npm start -- ARGS: builds what is missing, then becomes the CLI.
import { ensureBuilt } from "./lib/stamp.mjs";

await ensureBuilt();

// npm runs scripts in the package's folder, but file names are meant from where the user stands.
if (process.env.npm_lifecycle_event === "start" && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
if (process.argv.length === 2) process.argv.push("playground");
await import(new URL("../dist/cli.js", import.meta.url).href);
