export { createHandler, type Handler, type RequestContext } from "./handler.js";
export type { Access, Grant, HandlerOptions, Limits, Token, VendRequest } from "./options.js";
