import { fileURLToPath } from "node:url";
import { LANCEDBS, startPython, tempDir } from "../../support/index.mjs";

/** The newest real LanceDB, in a scratch folder since connecting to a relative path creates it. */
export function startPeer(env) {
  return startPython(LANCEDBS[0], [fileURLToPath(new URL("peer.py", import.meta.url))], {
    cwd: tempDir(),
    env,
  });
}
