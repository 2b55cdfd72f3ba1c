import type { Step, StorageLayout, StorageProfile } from "lakepath";
import { json } from "../ui/format.js";
import type { Json, Scenario, State, View } from "./state.js";

export interface Example {
  title: string;
  summary: string;
  state: Partial<State> & { view: View };
}

const hierarchy = (template: string): StorageLayout => ({
  type: "full-hierarchy",
  namespace: template,
  tabular: template,
});

const profile = (layout?: StorageLayout, changes?: Json): StorageProfile => ({
  type: "s3",
  bucket: "lake",
  "key-prefix": "wh",
  region: "eu-central-1",
  "sts-enabled": false,
  ...changes,
  "storage-layout": layout,
});

const namespace = (path: string): Step => ({ op: "create-namespace", namespace: path.split(".") });
const move = (from: string, to: string): Step => ({
  op: "move-namespace",
  namespace: from.split("."),
  to: to.split("."),
});
const table = (path: string, name: string, op: "create-table" | "drop-table" = "create-table"): Step => ({
  op,
  namespace: path.split("."),
  name,
});
const rename = (path: string, name: string, to: string): Step => ({
  op: "rename-table",
  namespace: path.split("."),
  name,
  "to-name": to,
});

const scenario = (
  layout: StorageLayout | undefined,
  steps: Step[],
  settings?: Partial<Scenario>,
): Scenario => ({
  "storage-profile": profile(layout),
  ...settings,
  steps,
});

const dbtRun = [table("marts", "orders__dbt_tmp"), rename("marts", "orders__dbt_tmp", "orders")];

export const START: State = {
  view: "layout",
  profile: json(profile({ type: "full-hierarchy", namespace: "{name}-{uuid}", tabular: "{name}" })),
  names: "europe.sales.orders\neurope.sales.Q1 returns\neurope.customers\nasia.orders",
  other: { type: "tabular-only", tabular: "{name}-{uuid}" },
  scenario: { steps: [] },
  followsLayout: true,
  uri: "s3://lake/db",
  options: json({ manifestEnabled: true, storageOptions: { region: "eu-central-1" } }),
};

const layout = (title: string, summary: string, text: string): Example => ({
  title,
  summary,
  state: { view: "layout", profile: text, warehouse: 0, release: undefined },
});
const simulation = (title: string, summary: string, scenario: Scenario): Example => ({
  title,
  summary,
  state: { view: "simulate", scenario },
});
const connection = (title: string, summary: string, uri: string, options: Json = {}): Example => ({
  title,
  summary,
  state: { view: "lance", uri, options: json(options) },
});

const createRequest = json({
  "warehouse-name": "lake",
  "storage-profile": profile(undefined, { storage_layout: hierarchy("{name}-{uuid}") }),
});

export const EXAMPLES: Example[] = [
  layout(
    "Readable and safe",
    "Names for people, UUIDs against collisions",
    json(profile(hierarchy("{name}-{uuid}"))),
  ),
  layout(
    "Names only",
    "Lakekeeper accepts it, and renames then go wrong",
    json(profile(hierarchy("{name}"))),
  ),
  layout(
    "No key prefix",
    "The warehouse takes the whole bucket, for good",
    json(profile(undefined, { "key-prefix": undefined })),
  ),
  layout(
    "Two warehouses in a bucket",
    "The first blocks the second",
    json({
      warehouses: [
        { name: "main", "storage-profile": profile(undefined, { "key-prefix": undefined }) },
        { name: "user-1", "storage-profile": profile(undefined, { "key-prefix": "user-1" }) },
      ],
    }),
  ),
  layout(
    "A pasted curl command",
    "One underscore, and the layout is silently ignored",
    `curl -X POST "$LAKEKEEPER/management/v1/warehouse" -d '${createRequest}'`,
  ),
  simulation(
    "A year's table, archived",
    "A small warehouse to rename, move and drop in",
    scenario(hierarchy("{name}"), [
      namespace("europe"),
      namespace("europe.sales"),
      namespace("archive"),
      table("europe", "customers"),
      table("europe.sales", "orders"),
      rename("europe.sales", "orders", "orders_2025"),
      table("europe.sales", "orders"),
    ]),
  ),
  simulation(
    "Rename, then create again",
    "The renamed table still holds its old folder",
    scenario(hierarchy("{name}"), [
      namespace("sales"),
      table("sales", "a"),
      rename("sales", "a", "b"),
      table("sales", "a"),
    ]),
  ),
  simulation(
    "dbt, run twice",
    "The second run's temporary table collides",
    scenario(hierarchy("{name}"), [namespace("marts"), ...dbtRun, table("marts", "orders__dbt_tmp")]),
  ),
  simulation(
    "dbt with UUIDs",
    "It works, but the folder says __dbt_tmp for good",
    scenario(hierarchy("{name}-{uuid}"), [namespace("marts"), ...dbtRun, table("marts", "orders__dbt_tmp")]),
  ),
  simulation(
    "Move a namespace",
    "No byte would move, yet this layout forbids it",
    scenario(hierarchy("{uuid}"), [
      namespace("eu"),
      namespace("emea"),
      namespace("eu.sales"),
      table("eu.sales", "orders"),
      move("eu.sales", "emea.sales"),
    ]),
  ),
  simulation(
    "Upgrade to 0.13",
    "Old namespaces stay nested; new ones are flat",
    scenario(
      undefined,
      [
        namespace("old"),
        { op: "upgrade", version: "0.13" },
        namespace("new"),
        table("old", "t"),
        table("new", "t"),
      ],
      { "lakekeeper-version": "0.12" },
    ),
  ),
  simulation(
    "A parent in another case",
    "Before 0.14, the child keeps the request's spelling",
    scenario(
      hierarchy("{name}"),
      [
        namespace("a"),
        namespace("a.B"),
        namespace("a.b.c"),
        table("a.B", "t"),
        table("a.b.c", "t"),
        namespace("A"),
      ],
      { "lakekeeper-version": "0.13" },
    ),
  ),
  simulation("Add a prefix later", "The whole update is refused, its new endpoint too", {
    "storage-profile": profile(undefined, { "key-prefix": undefined }),
    steps: [
      { op: "update-profile", changes: { "key-prefix": "shared", endpoint: "https://s3.example.com" } },
    ],
  }),
  simulation(
    "Drop under soft deletion",
    "The name is free again, but not the folder",
    scenario(
      hierarchy("{name}"),
      [
        namespace("sales"),
        table("sales", "orders"),
        table("sales", "orders", "drop-table"),
        table("sales", "orders"),
      ],
      {
        "delete-profile": { type: "soft" },
      },
    ),
  ),
  {
    title: "What dropped tables left behind",
    summary: "Live, soft-deleted and unclaimed folders of a sample bucket",
    state: { view: "audit" },
  },
  connection(
    "DynamoDB commits",
    "The query stays behind the table's name",
    "s3+ddb://lake/db?ddbTableName=commits",
  ),
  connection(
    "DynamoDB commits with a manifest",
    "LanceDB refuses the pair",
    "s3+ddb://lake/db?ddbTableName=commits",
    { manifestEnabled: true },
  ),
  connection("A Windows share", "Local, and the server's name is kept", "\\\\nas\\share\\db", {
    platform: "windows",
  }),
  connection("A folder called dbdata", "Two letters make it a remote database", "dbdata/vectors"),
];
