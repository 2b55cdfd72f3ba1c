export { builtInScenarios } from "./built-in.js";
export { type Input, named } from "./input.js";
export * from "./questions.js";
export type * from "./reports.js";
export type * from "./scenario.js";
export { Warehouse } from "./warehouse.js";
