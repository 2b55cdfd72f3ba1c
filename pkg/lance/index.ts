export type { CareOptions, CleanupTablesOptions, OptimizeTablesOptions } from "./care.js";
export type { NamespaceClient, Operations, QueryRequest } from "./client.js";
export {
  connect,
  connectNamespace,
  connectNamespaceSync,
  type HeaderProvider,
  type NamespaceConfig,
} from "./connect.js";
export type { Connection, NamespaceResponse, TableWriter } from "./connection.js";
export type { FilterParameters, FilterValue } from "./filter.js";
export { type NamespaceFactory, type NamespaceImplementation, registerNamespace } from "./foreign.js";
export type {
  CareReport,
  Cleaned,
  ClientConfig,
  CloneTableOptions,
  CreateNamespaceOptions,
  Decision,
  DeleteResult,
  DistanceType,
  DoctorFinding,
  DropNamespaceOptions,
  MergeResult,
  OpenTableOptions,
  Optimized as OptimizeStats,
  PageOptions,
  Reason,
  RenameTableOptions,
  RetryConfig,
  TableCare,
  TableNamesOptions,
  TablePlace as Place,
  TableVersion,
} from "./generated.js";
export type { FieldType, JsonField, JsonSchema, SchemaField, TableSchema } from "./json-schema.js";
export type { MergeInsertBuilder } from "./merge.js";
export type {
  ConnectionOptions,
  ConnectNamespaceOptions,
  CreateTableOptions,
  Properties,
} from "./options.js";
export type { IntoVector, Query, QueryExecutionOptions, VectorQuery } from "./query.js";
export type { RecordBatch } from "./record-batch.js";
export {
  type RouteOptions,
  type RoutePlan,
  type RouteRefusal,
  route,
} from "./route.js";
export type { RowStream, Rows, SchemaLike } from "./rows.js";
export { Session } from "./session.js";
export type {
  CleanupOptions,
  OptimizeOptions,
  Table,
  Version,
} from "./table.js";
export type { TagContents, Tags } from "./tags.js";
export { typeName } from "./type-name.js";
export type { PreciseDate, Vector } from "./values.js";
