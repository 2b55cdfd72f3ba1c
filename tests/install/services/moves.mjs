import { company } from "../../lakekeeper/moves/trees.mjs";

export async function start() {
  const { url, stop } = await company().serve();
  return { env: { LAKEKEEPER_URL: url }, stop };
}
