import "./load-browser.js";

export * from "../edge/index.js";
