import { messageOf, storageFailure } from "../base/error.js";
import type { AwsCredentials } from "../base/machine.js";

/** AWS's own chain, loaded on first use. It keeps the credentials, and renews them before they expire. */
export function awsChain(profile: string | undefined): () => Promise<AwsCredentials> {
  let provider: Promise<() => Promise<AwsCredentials>> | undefined;
  return async () => {
    try {
      provider ??= import("@aws-sdk/credential-provider-node").then((sdk) =>
        sdk.defaultProvider({ profile }),
      );
      return await (await provider)();
    } catch (thrown) {
      // A credential process that fails is quoted with its arguments and output.
      const cause = messageOf(thrown)
        .replace(/^(Command failed).*/s, "$1")
        .split("\n")[0];
      const advice =
        "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or skip_signature for a public bucket";
      throw storageFailure(`no AWS credentials (${cause}): ${advice}`, undefined, "Unauthenticated");
    }
  };
}
