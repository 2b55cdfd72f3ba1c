import "./load-workerd.js";

export * from "../edge/index.js";
