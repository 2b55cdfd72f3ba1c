export { nodeListener } from "../edge/node-listener.js";
export { type FileSystemOptions, fileSystem } from "./file-system.js";
