import "./load-node.js";

export * from "../slim.js";
