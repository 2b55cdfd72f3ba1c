export { lines } from "./state.js";
