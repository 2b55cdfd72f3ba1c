import { auditMethods } from "./audit.js";
import { lanceMethods } from "./lance.js";
import { layoutMethods } from "./layout.js";
import { linkMethods } from "./link.js";
import { orphansMethods } from "./orphans.js";
import { profileMethods } from "./profile.js";
import { simulateMethods } from "./simulate.js";

export const methods = {
  ...profileMethods,
  ...layoutMethods,
  ...linkMethods,
  ...simulateMethods,
  ...auditMethods,
  ...orphansMethods,
  ...lanceMethods,
};
