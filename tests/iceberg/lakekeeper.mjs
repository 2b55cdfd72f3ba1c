// A Lakekeeper on loopback that answers with the recorded walk.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { DATA, listen } from "../support/index.mjs";

export const CRAWL_KEYS = join(DATA, "lakekeeper", "crawl-keys.txt");
export const PROJECT = "01a2ab6e-5587-7731-8e22-ca399bf13c35";

/** A server may send shorter pages than it is asked for, and need not know about protection. */
function routeOf(url) {
  const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
  searchParams.delete("pageSize");
  searchParams.delete("returnProtectionStatus");
  searchParams.sort();
  return `${pathname}?${searchParams}`;
}

const crawl = JSON.parse(readFileSync(join(DATA, "lakekeeper", "crawl.json"), "utf8"));
const replies = new Map(Object.entries(crawl).map(([url, reply]) => [routeOf(url), reply]));

export function recordedReply(url) {
  return structuredClone(replies.get(routeOf(url)));
}

export function refusal(status, message = "refused", headers = {}) {
  return { status, headers, body: { error: { message, code: status } } };
}

/**
 * `intercept(request, recorded)` may give `{ status, headers, body }` in place of the recorded reply,
 * or "hang up". Gives `{ url, requests, mostAtOnce(), stop }`.
 */
export async function startLakekeeper(intercept = () => undefined) {
  const requests = [];
  let [open, most] = [0, 0];
  const server = createServer(async (incoming, outgoing) => {
    most = Math.max(most, ++open);
    const { method, url: wholeUrl, headers } = incoming;
    const url = wholeUrl.replace("?snapshots=refs", "");
    const request = {
      method,
      url,
      wholeUrl,
      headers,
      body: Buffer.concat(await incoming.toArray()).toString(),
    };
    requests.push(request);
    const recorded = recordedReply(url);
    const reply = (await intercept(request, recorded)) ?? (recorded ? { body: recorded } : refusal(404));
    open--;
    if (reply === "hang up") return incoming.socket.destroy();
    outgoing.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    outgoing.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
  });
  return { ...(await listen(server)), requests, mostAtOnce: () => most };
}
