import { auditMethods } from "./audit.js";
import { growthMethods } from "./growth.js";
import { lanceMethods } from "./lance.js";
import { layoutMethods } from "./layout.js";
import { linkMethods } from "./link.js";
import { orphansMethods } from "./orphans.js";
import { profileMethods } from "./profile.js";
import { simulateMethods } from "./simulate.js";
import { sweepMethods } from "./sweep.js";

export const methods = {
  ...profileMethods,
  ...layoutMethods,
  ...linkMethods,
  ...simulateMethods,
  ...auditMethods,
  ...orphansMethods,
  ...sweepMethods,
  ...growthMethods,
  ...lanceMethods,
};
