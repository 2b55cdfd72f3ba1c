import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { invalidInput } from "../base/error.js";
import type { Invocation } from "./command.js";

export const LOOPBACK = "127.0.0.1";

export function readPort(invocation: Invocation): number | undefined {
  const port = invocation.option("port");
  if (port === undefined) return undefined;
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw invalidInput("--port takes a number up to 65535");
  return Number(port);
}

/** Binds the server, and gives its origin. */
export async function listen(server: Server, port: number, host = LOOPBACK): Promise<string> {
  await once(server.listen(port, host), "listening");
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
