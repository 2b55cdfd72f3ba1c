import "./load-browser.js";

export * from "../slim.js";
