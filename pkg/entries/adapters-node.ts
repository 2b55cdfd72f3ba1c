import "./local-machine.js";

export * from "../adapters/index.js";
