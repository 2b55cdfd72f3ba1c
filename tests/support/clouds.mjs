import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { component } from "../../scripts/lib/components.mjs";
import { ROOT } from "../../scripts/lib/paths.mjs";
import { tempDir } from "./files.mjs";
import { freePort, launch, listen } from "./processes.mjs";

// No test may find this machine's own credentials, or ask a metadata service for any.
for (const name of Object.keys(process.env)) if (/^(AWS|AZURE|GOOGLE)_/.test(name)) delete process.env[name];
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: "/dev/null",
  AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
});

async function whenReady(server, what, create) {
  for (let attempt = 0; !(await create().catch(() => undefined))?.ok; attempt++) {
    if (attempt === 600 || server.child.exitCode !== null) {
      await server.stop();
      throw new Error(`${what} did not start\n${server.printed.stdout}${server.printed.stderr}`);
    }
    await sleep(100);
  }
}

/** Starts Azurite with the empty container `lake`. Gives `{ endpoint, sas, storageOptions, env, stop }`. */
export async function startAzurite() {
  const [port, account, key] = [await freePort(), "account", btoa("lakepath-test-secret")];
  const program = join(ROOT, "tests/node_modules/azurite/dist/src/blob/main.js");
  const flags = ["--silent", "--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck"];
  const server = launch(
    process.execPath,
    [program, "--blobHost", "127.0.0.1", "--blobPort", `${port}`, ...flags],
    {
      cwd: tempDir(),
      env: { AZURITE_ACCOUNTS: `${account}:${key}` },
    },
  );
  const grant = { sp: "rwdlac", ss: "b", srt: "sco", se: "2100-01-01T00:00:00Z", sv: "2019-12-12" };
  const signed = [account, grant.sp, grant.ss, grant.srt, "", grant.se, "", "", grant.sv, ""].join("\n");
  const sig = createHmac("sha256", Buffer.from(key, "base64")).update(signed).digest("base64");
  const [endpoint, sas] = [
    `http://127.0.0.1:${port}/${account}`,
    `${new URLSearchParams({ ...grant, sig })}`,
  ];
  await whenReady(server, "Azurite", () =>
    fetch(`${endpoint}/lake?restype=container&${sas}`, { method: "PUT" }),
  );
  const storageOptions = {
    azure_storage_account_name: account,
    azure_storage_account_key: key,
    azure_storage_endpoint: endpoint,
    azure_allow_http: "true",
  };
  const env = Object.fromEntries(
    Object.entries(storageOptions).map(([name, value]) => [name.toUpperCase(), value]),
  );
  return { endpoint, sas, storageOptions, env, stop: server.stop };
}

/**
 * Starts the GCS emulator with the empty bucket `lake`, behind a stand-in that enforces `ifGenerationMatch`,
 * which the emulator ignores. Gives `{ storageOptions, env, requests, stop }`.
 */
export async function startGcs() {
  const port = await freePort();
  const args = [
    "start",
    "--host=127.0.0.1",
    `--port=${port}`,
    "--in-memory",
    "--default-bucket=lake",
    "--quiet",
  ];
  const emulator = launch(await component("gcs-emulator"), args, { cwd: tempDir() });
  const [origin, requests] = [`http://127.0.0.1:${port}`, []];
  await whenReady(emulator, "the GCS emulator", () => fetch(`${origin}/storage/v1/b/lake`));
  async function answer({ method, url, headers }, body) {
    const { pathname, searchParams: query } = new URL(url, origin);
    const target = pathname.split("/rewriteTo/b/lake/o/")[1] ?? encodeURIComponent(query.get("name"));
    const object = `${origin}/storage/v1/b/lake/o/${target}`;
    if (query.get("ifGenerationMatch") === "0" && (await fetch(object)).ok) return [412, "{}"];
    const generation = method === "DELETE" && query.get("ifGenerationMatch");
    const found = generation && (await fetch(origin + pathname));
    if (found?.ok && `${(await found.json()).generation}` !== generation) return [412, "{}"];
    const passed = Object.entries(headers).filter(([name]) => ["range", "content-type"].includes(name));
    const reply = await fetch(origin + url, {
      method,
      headers: passed,
      body: method === "POST" ? body : null,
    });
    return [reply.status, Buffer.from(await reply.arrayBuffer())];
  }
  let turn = Promise.resolve();
  const front = await listen(
    createServer(async (incoming, outgoing) => {
      requests.push(incoming);
      const body = Buffer.concat(await incoming.toArray());
      turn = turn.then(() => answer(incoming, body)).catch(() => [500, ""]);
      const [status, reply] = await turn;
      outgoing.writeHead(status).end(reply);
    }),
  );
  return {
    storageOptions: { google_base_url: front.url, google_storage_token: "token" },
    env: { GOOGLE_BASE_URL: front.url, GOOGLE_STORAGE_TOKEN: "token" },
    requests,
    stop: () => Promise.all([front.stop(), emulator.stop()]),
  };
}
