// The core's dry run of a sweep. Nothing here passes `yes`, so nothing is written.
import { type SweepProgress, sweep } from "lakepath/slim";
import type { BucketKeys } from "../ui/bucket-fields.js";
import { isManifest } from "../ui/folder.js";
import type { Inputs } from "./audit.js";
import { first, reach, type Source } from "./orphans.js";

export interface SweepChoices {
  olderThan: string;
  unclaimed: boolean;
  /** A percentage, or blank for the default. */
  maxShare: string;
}

type Option = [name: string, value: string | undefined];

const forShell = (word: string): string =>
  /^[\w.,:/=+@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A browser tells only a file's name. One that starts with a dash must not pass for an option. */
const pathOf = ({ name }: { name: string }): string => `./${name}`;

function zoneOf(minutes: number): string {
  return `UTC${minutes < 0 ? "-" : "+"}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
}

/** Without the keys, which the command takes from its environment. */
function storageOptions({ endpoint = "", region = "" }: BucketKeys): Option[] {
  const url = URL.canParse(endpoint.trim()) ? new URL(endpoint.trim()) : undefined;
  const settings = [
    url && `endpoint=${url.origin}${url.pathname.replace(/\/$/, "")}`,
    url?.protocol === "http:" ? "allow_http=true" : undefined,
    region.trim() && `region=${region.trim()}`,
  ];
  return settings.map((setting) => ["storage-option", setting]);
}

function commandOf(inputs: Inputs, source: Source, base: string | undefined, choices: SweepChoices): string {
  const manifest = inputs.listing.findLast(isManifest);
  const listings = source.kind === "folder" ? [source] : manifest ? [manifest] : inputs.listing;
  const options: Option[] = [
    ["catalog", pathOf(inputs.catalog)],
    ...listings.map((listing): Option => ["listing", pathOf(listing)]),
    ["base", base],
    ["time-zone", inputs.utcOffsetMinutes === undefined ? undefined : zoneOf(inputs.utcOffsetMinutes)],
    ...(source.kind === "bucket" ? storageOptions(source.keys) : []),
    ["older-than", choices.olderThan],
    ["max-share", choices.maxShare],
  ];
  const words = options.flatMap(([name, value]) => (value ? [`--${name}`, forShell(value)] : []));
  return ["lakepath sweep", ...words, ...(choices.unclaimed ? ["--unclaimed"] : [])].join(" ");
}

const bytesOf = (list: { bytes: number }[]): number => list.reduce((sum, { bytes }) => sum + bytes, 0);

export const sweepMethods = {
  async previewSweep(
    inputs: Inputs,
    source: Source,
    choices: SweepChoices,
    onProgress: (progress: SweepProgress) => void,
  ) {
    const { catalog, utcOffsetMinutes } = inputs;
    const { warnings: leftOut, ...place } = await reach(source, inputs);
    const { olderThan, unclaimed } = choices;
    const maxShare = choices.maxShare ? Number(choices.maxShare) : undefined;
    const report = await sweep({
      catalog,
      utcOffsetMinutes,
      olderThan,
      unclaimed,
      maxShare,
      ...place,
      onProgress,
    });
    const sized = <T extends { bytes: number }>(list: T[]) => ({ ...first(list), bytes: bytesOf(list) });
    return {
      command: commandOf(inputs, source, place.base, choices),
      stopped: report.stopped,
      moved: sized(report.moved.toSorted((left, right) => right.bytes - left.bytes)),
      left: sized(report.left),
      restored: sized(report.restored),
      emptied: sized(report.emptied),
      kept: sized(report.kept),
      damaged: first(report.damaged),
      warnings: [...report.warnings, ...leftOut],
    };
  },
};
