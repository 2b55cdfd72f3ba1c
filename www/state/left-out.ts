/** What a link or a reload may leave out, in words. Links hold these keys, so each stays. */
const WORDS = {
  credential: "the credential's values",
  text: "all of the profile's text but its known settings",
  unreadable: "profile text that could not be read",
  snapshot: "the snapshot's tables",
  names: "lines of “Your tables” that are no plain names, or are too many",
  steps: "the steps' notes and properties",
  connection: "the connection's keys and unknown options",
  files: "the files that are open",
};

export type LeftOut = keyof typeof WORDS;

/** Empty if nothing is left out. */
export function inWords(leftOut: string[] = []): string {
  const words = Object.entries(WORDS).flatMap(([part, words]) => (leftOut.includes(part) ? words : []));
  return new Intl.ListFormat("en").format(words);
}
