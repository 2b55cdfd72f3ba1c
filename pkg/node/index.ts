export { type FileSystemOptions, fileSystem } from "./file-system.js";
