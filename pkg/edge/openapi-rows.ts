import { json, list, object, ref, text } from "./openapi-schema.js";

const COUNT = { type: "integer", minimum: 0 };
const FLAG = { type: "boolean" };
const FILTER = text("A SQL filter.");
const VERSION = { ...COUNT, description: "The version to read. The default is the latest." };

const ROWS = {
  "application/json": { schema: list({ type: "object" }), example: [{ id: 1, vector: [0.1, 0.9] }] },
  "application/x-ndjson": { schema: text("One object on each line.") },
  "application/vnd.apache.arrow.stream": {},
};

const request = (properties: object, required: string[], example: object) => ({
  "application/json": { schema: object(properties, required), example },
});
const inQuery = (name: string, schema: object, example?: unknown) => ({ name, in: "query", schema, example });
const counts = (...names: string[]) =>
  json(object(Object.fromEntries(names.map((name) => [name, COUNT])), names));

interface Operation {
  summary: string;
  parameters?: object[];
  body: object;
  reply: object;
}

const OPERATIONS: Record<string, Operation> = {
  create: {
    summary: "Create a table from rows.",
    parameters: [inQuery("mode", { enum: ["create", "exist_ok", "overwrite"] })],
    body: ROWS,
    reply: json(object({ location: text(), version: COUNT }, ["location", "version"])),
  },
  insert: {
    summary: "Add rows.",
    parameters: [inQuery("mode", { enum: ["append", "overwrite"] })],
    body: ROWS,
    reply: counts("num_inserted_rows", "version"),
  },
  merge_insert: {
    summary: "Update, insert and delete rows by key, in one commit.",
    parameters: [
      { ...inQuery("on", list(text()), ["id"]), required: true },
      inQuery("when_matched_update_all", FLAG, true),
      inQuery("when_not_matched_insert_all", FLAG, true),
      inQuery("when_not_matched_by_source_delete", FLAG),
      inQuery("when_not_matched_by_source_delete_filt", FILTER),
    ],
    body: ROWS,
    reply: counts("num_updated_rows", "num_inserted_rows", "num_deleted_rows", "version"),
  },
  query: {
    summary: "Read rows, or find those nearest to a vector.",
    body: request(
      {
        filter: FILTER,
        columns: object({ column_names: list(text()) }),
        k: { ...COUNT, description: "How many rows. The default, or 0, is 10 in a search and else all." },
        offset: COUNT,
        vector: object({ single_vector: list({ type: "number" }) }),
        vector_column: text(),
        distance_type: { enum: ["l2", "cosine", "dot"] },
        prefilter: { ...FLAG, default: true },
        lower_bound: { type: "number" },
        upper_bound: { type: "number" },
        version: VERSION,
      },
      [],
      { vector: { single_vector: [0, 1] }, k: 5, filter: "id > 0" },
    ),
    reply: { "application/vnd.apache.arrow.file": {} },
  },
  count_rows: {
    summary: "Count all rows, or those that pass a filter.",
    body: request({ predicate: FILTER, version: VERSION }, [], { predicate: "id > 0" }),
    reply: json(COUNT),
  },
  delete: {
    summary: "Delete the rows that pass a filter.",
    body: request({ predicate: FILTER }, ["predicate"], { predicate: "id = 1" }),
    reply: counts("version"),
  },
};

const ID = {
  name: "id",
  in: "path",
  required: true,
  schema: text("The table's namespaces and name, joined by $."),
};

/** The paths of the Lance Namespace spec that take or give rows, with the parts of each that are served. */
export function rowPaths(): [string, object][] {
  return Object.entries(OPERATIONS).map(([name, { summary, parameters = [], body, reply }]) => [
    `/v1/table/{id}/${name}`,
    {
      post: {
        operationId: name,
        summary,
        parameters: [ID, ...parameters],
        requestBody: { required: true, content: body },
        responses: {
          200: { description: "The answer.", content: reply },
          default: { description: "A refusal or a failure.", content: json(ref("Error")) },
        },
      },
    },
  ]);
}
