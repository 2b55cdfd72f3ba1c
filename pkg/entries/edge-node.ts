import "./load-node.js";

export * from "../edge/index.js";
