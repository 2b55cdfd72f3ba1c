/** What only Node and Deno can do. Their entries fill it in. */
export const machine: {
  readText?(path: string): Promise<string>;
  awsCredentials?(profile: string | undefined): () => Promise<AwsCredentials>;
} = {};

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}
