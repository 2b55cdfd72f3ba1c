export { component } from "../../scripts/lib/components.mjs";
export { ROOT } from "../../scripts/lib/shell.mjs";
export * from "./files.mjs";
export * from "./minio.mjs";
export * from "./needs.mjs";
export * from "./processes.mjs";
export * from "./python.mjs";
export * from "./random.mjs";
export * from "./runtimes.mjs";
