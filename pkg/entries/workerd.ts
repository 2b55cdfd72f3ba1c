import "./load-workerd.js";

export * from "../slim.js";
