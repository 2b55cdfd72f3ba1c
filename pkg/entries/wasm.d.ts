// scripts/lib/bundle.mjs points these at the whole module or at the small one.
declare const MODULE_FILE: string;

declare module "#module*" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "#packed" {
  const packed: string;
  export default packed;
}

declare module "#find" {
  export function findModule(): object | Promise<object>;
}
