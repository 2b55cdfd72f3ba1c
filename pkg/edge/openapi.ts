import { rowPaths } from "./openapi-rows.js";
import { json, list, object, ref, text } from "./openapi-schema.js";

const file = (what: string) => ({
  type: ["string", "object", "array"],
  description: `${what}, as a JSON value or as a file's text. Places in diagnostics are exact only for text.`,
});
const namespace = (what: string) => ({
  type: ["string", "array"],
  items: text(),
  description: `${what}: a.b, or a list of names.`,
});

const PROFILE = file("A storage profile, bare layout, create-warehouse body or snapshot");
const WAREHOUSE = text("Which warehouse, if the file holds several.");
const VERSION = text("Answer as this Lakekeeper, such as 0.13; else as the file says, or as 0.14.");
const DIAGNOSTICS = list(ref("Diagnostic"));
const VERDICT = { result: ref("Result"), diagnostics: DIAGNOSTICS };
const LAYOUT = { type: "full-hierarchy", namespace: "{name}-{uuid}", tabular: "{name}-{uuid}" };
const STORAGE_PROFILE = { type: "gcs", bucket: "lake", "key-prefix": "wh", "storage-layout": LAYOUT };

interface Operation {
  summary: string;
  /** The first member is the file, which may instead be the whole body. */
  envelope: Record<string, object>;
  required: string[];
  /** The members that may be in the query instead. */
  query: string[];
  example: object;
  reply: object;
}

const OPERATIONS: Record<string, Operation> = {
  check: {
    summary: "Would Lakekeeper accept each profile, and what should you know first?",
    envelope: {
      profile: PROFILE,
      previous: file("The stored profile that it is to replace"),
      warehouse: WAREHOUSE,
      "lakekeeper-version": VERSION,
    },
    required: ["profile"],
    query: ["warehouse", "lakekeeper-version"],
    example: { profile: STORAGE_PROFILE },
    reply: object({ ...VERDICT, passed: { type: "boolean" }, profiles: list(object(VERDICT)) }, [
      "result",
      "diagnostics",
      "profiles",
    ]),
  },
  preview: {
    summary: "Where would this namespace or table live?",
    envelope: {
      profile: PROFILE,
      namespace: namespace("The namespace"),
      table: text("A table in it."),
      kind: text("What the table is, if not a table: such as view."),
      uuid: text("The table's UUID, if known."),
      warehouse: WAREHOUSE,
      "lakekeeper-version": VERSION,
    },
    required: ["profile", "namespace"],
    query: ["namespace", "table", "kind", "uuid", "warehouse", "lakekeeper-version"],
    example: { profile: STORAGE_PROFILE, namespace: "eu.sales", table: "orders" },
    reply: {
      ...ref("Result"),
      ...object({ key: text(), "list-prefix": text(), segments: list(object({})), diagnostics: DIAGNOSTICS }),
    },
  },
  move: {
    summary: "May this namespace be renamed or moved?",
    envelope: {
      profile: PROFILE,
      from: namespace("The namespace"),
      to: namespace("Its new path"),
      force: { type: "boolean" },
      warehouse: WAREHOUSE,
      "lakekeeper-version": VERSION,
    },
    required: ["profile", "from", "to"],
    query: ["from", "to", "force", "warehouse", "lakekeeper-version"],
    example: { profile: STORAGE_PROFILE, from: "eu.sales", to: "emea.sales" },
    reply: { ...ref("Result"), ...object({ diagnostics: DIAGNOSTICS }) },
  },
  simulate: {
    summary: "What would Lakekeeper answer to each step of each scenario?",
    envelope: {
      scenario: file("One or more scenarios"),
      snapshot: file("A snapshot to start from"),
      "lakekeeper-version": VERSION,
    },
    required: ["scenario"],
    query: ["lakekeeper-version"],
    example: {
      scenario: {
        "storage-profile": STORAGE_PROFILE,
        steps: [{ op: "create-namespace", namespace: ["sales"] }],
      },
    },
    reply: list(
      object(
        {
          name: { type: ["string", "null"] },
          result: ref("Result"),
          steps: list(ref("Result")),
          passed: { type: "boolean" },
        },
        ["result", "steps", "passed"],
      ),
    ),
  },
  route: {
    summary: "Which kind of database does LanceDB open for this URI? Secrets are masked.",
    envelope: { uri: text(), options: { type: "object", description: "The options of connect." } },
    required: ["uri"],
    query: [],
    example: { uri: "s3://lake/db", options: { manifestEnabled: true } },
    reply: object({
      route: { enum: ["listing", "namespace", "remote"] },
      properties: { type: "object", additionalProperties: text() },
      error: text("Why LanceDB refuses to connect."),
      reasons: list(object({})),
    }),
  },
};

const SCHEMAS = {
  Result: {
    description: "Lakekeeper's predicted answer. A refusal has error and status, and is still HTTP 200.",
    ...object({
      "base-location": text(),
      location: text(),
      error: text(),
      status: { type: "integer" },
      message: text(),
    }),
  },
  Diagnostic: object(
    {
      code: text("lakepath explain documents it."),
      severity: { enum: ["error", "warning", "note"] },
      message: text(),
      help: { type: ["string", "null"] },
      span: {
        ...object({ line: { type: "integer" }, column: { type: "integer" } }),
        type: ["object", "null"],
      },
    },
    ["code", "severity", "message"],
  ),
  Error: object(
    {
      code: { type: "integer", description: "An error code of the Lance Namespace spec." },
      error: text(),
      diagnostic: ref("Diagnostic"),
    },
    ["code", "error"],
  ),
};

function describe(name: string, { summary, envelope, required, query, example, reply }: Operation): object {
  const wholeFile = { "text/plain": { schema: text("The file itself, as JSON, JSON Lines or YAML.") } };
  const content = {
    "application/json": { schema: { ...object(envelope, required), additionalProperties: false }, example },
    ...(name === "route" ? {} : wholeFile),
  };
  return {
    operationId: name,
    summary,
    parameters: query.map((member) => ({ name: member, in: "query", schema: text() })),
    requestBody: { required: true, content },
    responses: {
      200: { description: "The answer.", content: json(reply) },
      default: {
        description: "Unusable input (400), no token (401) or too long a body (413).",
        content: json(ref("Error")),
      },
    },
  };
}

/** The layout API of a handler that is mounted at `basePath`, and its catalog's operations on rows. */
export function openApiDocument(basePath: string, hasCatalog: boolean): object {
  const paths = Object.entries(OPERATIONS).map(([name, operation]) => [
    `/${name}`,
    { post: describe(name, operation) },
  ]);
  return {
    openapi: "3.1.0",
    info: {
      title: hasCatalog ? "lakepath layout and table API" : "lakepath layout API",
      version: "1",
      description:
        "Predicts Lakekeeper's and LanceDB's answers. The paths under /v1 follow the Lance Namespace spec.",
    },
    servers: [{ url: basePath || "/" }],
    security: [{}, { bearer: [] }],
    paths: Object.fromEntries([...paths, ...(hasCatalog ? rowPaths() : [])]),
    components: { schemas: SCHEMAS, securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
  };
}
