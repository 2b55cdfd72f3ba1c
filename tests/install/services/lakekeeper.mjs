import { startLakekeeper } from "../../iceberg/lakekeeper.mjs";

export async function start() {
  const { url, stop } = await startLakekeeper();
  return { env: { LAKEKEEPER_URL: url }, stop };
}
