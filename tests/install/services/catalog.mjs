// The tenants guide's catalog for real LanceDB. It is on MinIO, since workerd's R2 has no S3 endpoint.
import { createServer } from "node:http";
import { connect } from "lakepath";
import { createHandler } from "lakepath/edge";
import { nodeListener } from "lakepath/node";
import { listen, startMinio } from "../../support/index.mjs";

const ROOT = "s3://lake/db";
const TOKEN = "acme-secret";

export async function start() {
  const minio = await startMinio();
  const { storageOptions } = minio;
  const db = await connect(ROOT, { storageOptions, manifestEnabled: true });
  await db.createNamespace(["acme"]);
  await db.createTable("chunks", [{ text: "New", vector: [0, 1] }], ["acme"]);

  const auth = [{ token: TOKEN, access: "read", namespace: ["acme"] }];
  const handler = createHandler({ root: ROOT, storageOptions, auth, vend: () => storageOptions });
  const server = await listen(createServer(nodeListener(handler)));
  return {
    // The client's own secret is wrong, so it reads only if it takes the vended one.
    env: { ...minio.env, AWS_SECRET_ACCESS_KEY: "wrong", CATALOG_URL: server.url, ACME_TOKEN: TOKEN },
    async stop() {
      await server.stop();
      await minio.stop();
    },
  };
}
