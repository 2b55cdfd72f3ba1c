// The only thread that runs lakepath or touches the network.
import { init } from "lakepath/slim";
import { methods } from "./methods.js";
import { type Call, type Reply, toFailure } from "./protocol.js";

const started = (async () => {
  const response = await fetch(new URL("lakepath.wasm", import.meta.url));
  if (!response.ok) throw new Error(`lakepath.wasm could not be loaded: HTTP ${response.status}`);
  init(await WebAssembly.compile(await response.arrayBuffer()));
})();

const reply = (message: Reply): void => postMessage(message);

addEventListener("message", async ({ data: { id, method, args, listens } }: MessageEvent<Call>) => {
  try {
    await started;
    const listener = listens ? [(progress: unknown) => reply({ id, progress })] : [];
    const run = methods[method as keyof typeof methods] as (...args: unknown[]) => unknown;
    reply({ id, value: await run(...args, ...listener) });
  } catch (thrown) {
    reply({ id, failure: toFailure(thrown) });
  }
});
