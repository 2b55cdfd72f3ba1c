import { withoutSecrets } from "lakepath/slim";
import type { State } from "../state/state.js";
import { auditMethods } from "./audit.js";
import { lanceMethods } from "./lance.js";
import { layoutMethods } from "./layout.js";
import { simulateMethods } from "./simulate.js";

export const methods = {
  ...layoutMethods,
  ...simulateMethods,
  ...auditMethods,
  ...lanceMethods,

  withoutSecrets: (state: State): State => ({
    ...state,
    profile: withoutSecrets(state.profile),
    scenario: JSON.parse(withoutSecrets(JSON.stringify(state.scenario))),
    uri: withoutSecrets(state.uri),
    options: withoutSecrets(state.options),
  }),
};
