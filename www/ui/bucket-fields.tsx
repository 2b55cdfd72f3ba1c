import { Notice } from "./controls.js";
import { TextField } from "./fields.js";

/** S3's storage options, as they are typed. */
export type BucketKeys = Partial<
  Record<"endpoint" | "region" | "access_key_id" | "secret_access_key" | "session_token", string>
>;

export function BucketFields({ keys, onChange }: { keys: BucketKeys; onChange(keys: BucketKeys): void }) {
  const field = (name: keyof BucketKeys) => ({
    value: keys[name] ?? "",
    onChange: (value: string) => onChange({ ...keys, [name]: value }),
  });
  return (
    <>
      <TextField label="Endpoint" placeholder="Empty for AWS" {...field("endpoint")} />
      <TextField label="Region" placeholder="us-east-1" {...field("region")} />
      <TextField label="Access key id" placeholder="Empty for a public bucket" {...field("access_key_id")} />
      <TextField label="Secret access key" secret {...field("secret_access_key")} />
      <TextField label="Session token" placeholder="For temporary keys" secret {...field("session_token")} />
      <Notice severity="note">
        The bucket's CORS rules must allow <code>{location.origin}</code>. Keys stay in this tab.
      </Notice>
    </>
  );
}
