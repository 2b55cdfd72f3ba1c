import { Button, Card } from "../../ui/controls.js";
import { SelectField, TextField } from "../../ui/fields.js";
import { FileDrop } from "../../ui/file-drop.js";
import { type Folder, isManifest } from "../../ui/folder.js";
import { count } from "../../ui/format.js";

export interface Given {
  catalog?: File;
  listing: File[];
  base: string;
  /** Minutes ahead of UTC, or empty for this machine's zone. */
  zone: string;
  isSample?: boolean;
}

export const NOTHING: Given = { listing: [], base: "", zone: "" };

const ZONES: Record<string, string> = { "": "This machine's" };
for (let minutes = -12 * 60; minutes <= 14 * 60; minutes += 15) {
  const time = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  // The sign keeps the object's keys in this order.
  if (minutes % 30 === 0 || [345, 525, 765].includes(minutes))
    ZONES[`${minutes < 0 ? "" : "+"}${minutes}`] = `UTC${minutes < 0 ? "-" : "+"}${time}`;
}

const isRows = ({ name }: File): boolean => /\.(csv|csv\.gz|parquet)$/.test(name);
const isPart = (file: File): boolean => isRows(file) || file.name.endsWith(".checksum");

/** Services name an inventory's files by a UUID or a number. */
const isDelivered = ({ name }: File): boolean =>
  /[\da-f]{8}(-[\da-f]{4}){3}-|^(part-?)?\d{1,5}\.(csv\.gz|parquet)$|\.checksum$/i.test(name);

/** An inventory's files may come in turn. Any other listing takes the place of the last, so that nothing counts twice. */
function joined(old: File[], added: File[]): File[] {
  if (![...old, ...added].every((file) => isManifest(file) || isPart(file))) return added;
  const isComplete = added.some(isManifest) && added.some(isRows);
  const isMore = [...old, ...added].some(isManifest) || [...old, ...added].every(isDelivered);
  if (!isMore || (isComplete && old.some(isManifest))) return added;
  const isReplaced = (file: File): boolean =>
    added.some((other) => other.name === file.name || (isManifest(other) && isManifest(file)));
  return [...old.filter((file) => !isReplaced(file)), ...added];
}

export function Files({
  given,
  onChange,
  onSample,
}: {
  given: Given;
  onChange(given: Given): void;
  onSample(): void;
}) {
  const { catalog, listing, isSample } = given;
  const own = isSample ? { ...given, catalog: undefined, listing: [], isSample: false } : given;
  // Inventories are delivered into folders named by date, so the last by path is the latest.
  function giveFolder({ files }: Folder): void {
    const sorted = files.toSorted(([left], [right]) => Number(left > right) - Number(left < right));
    const listing = sorted.map(([, file]) => file).filter(({ name }) => !name.startsWith("."));
    onChange({ ...own, listing: joined(own.listing, listing) });
  }
  return (
    <Card
      title="Your files"
      hint={isSample && "Showing a sample"}
      actions={
        !isSample && (
          <>
            <Button disabled={listing.length === 0} onClick={() => onChange({ ...given, listing: [] })}>
              Clear the listing
            </Button>
            <Button onClick={onSample}>Use the sample</Button>
          </>
        )
      }
    >
      <FileDrop
        label={`Catalog${catalog ? `: ${catalog.name}` : ""}`}
        hint="Drop a file from lakepath snapshot, or a name,location CSV"
        accepts="file"
        onFiles={([catalog]) => onChange({ ...own, catalog })}
      />
      <FileDrop
        label={`Listing${listing.length > 0 ? `: ${listing.length > 1 ? count(listing.length, "file") : listing[0]?.name}` : ""}`}
        hint="Drop the output of aws s3 ls, rclone or mc, plain keys, or an inventory: its folder, or its manifest and files"
        accepts="files"
        onFiles={(files) => onChange({ ...own, listing: joined(own.listing, files) })}
        onFolder={giveFolder}
      />
      <div class="fields">
        <TextField
          label="Relative keys start from"
          placeholder="The catalog's bucket"
          value={given.base}
          onChange={(base) => onChange({ ...given, base })}
        />
        <SelectField
          label="Time zone of the listing"
          options={ZONES}
          value={given.zone}
          onChange={(zone) => onChange({ ...given, zone })}
        />
      </div>
    </Card>
  );
}
