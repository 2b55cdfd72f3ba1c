import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { Handler } from "./handler.js";

function toRequest(incoming: IncomingMessage): Request {
  const { method = "GET", url = "/" } = incoming;
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  // Unlike `Readable.toWeb`, this leaves the socket alone when the handler stops reading.
  const chunks = incoming.iterator({ destroyOnReturn: false });
  const pull = async (controller: ReadableStreamDefaultController): Promise<void> => {
    const { done, value } = await chunks.next();
    if (done) controller.close();
    else controller.enqueue(value);
  };
  const hasBody = method !== "GET" && method !== "HEAD";
  const body = hasBody ? new ReadableStream({ pull }, { highWaterMark: 0 }) : null;
  const init = { method, headers, body, duplex: "half" };
  return new Request(`http://${incoming.headers.host}${url}`, init);
}

async function relay(handler: Handler, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  let request: Request;
  try {
    request = toRequest(incoming);
  } catch {
    outgoing.writeHead(400).end();
    return;
  }
  const response = await handler(request);
  const body = new Uint8Array(await response.arrayBuffer());
  outgoing.statusCode = response.status;
  for (const [name, value] of response.headers) outgoing.setHeader(name, value);
  outgoing.end(body);
  // A client reads the refusal of a long body only after it has sent all of it.
  if (!incoming.complete) await request.body?.pipeTo(new WritableStream());
}

/** Fits a handler to `createServer` of `node:http`. */
export function nodeListener(handler: Handler): RequestListener {
  return (incoming, outgoing) => {
    relay(handler, incoming, outgoing).catch(() => outgoing.destroy());
  };
}
