import { LISTING, writeListing } from "../../../adapters/https/listing-file.js";
import { Stores } from "../../../adapters/stores.js";
import type { StorageAdapter } from "../../../base/adapter.js";
import { invalidInput } from "../../../base/error.js";
import { isWebUrl, splitUri } from "../../../base/uri.js";
import { fileSystem } from "../../../node/file-system.js";
import { command, type ExitStatus } from "../../command.js";
import { STORAGE_OPTION } from "../../options.js";
import { counted } from "../../terminal.js";

function storageOf(root: string, options: Record<string, string>): [StorageAdapter, string] {
  if (isWebUrl(root))
    throw invalidInput("ROOT is the folder or bucket that you upload, not its address on the host");
  const place = splitUri(root);
  if (!place) return [fileSystem(root), ""];
  const stores = new Stores();
  return [stores.get(stores.open(place.root, options)) as StorageAdapter, decodeURIComponent(place.key)];
}

export const writeListingCommand = command({
  name: "lance write-listing",
  operands: "ROOT",
  summary: "Write the listing by which a page reads a database from a static host",
  details: `It is ${LISTING}, in ROOT. Run this after each change, upload the folder, and upload the listing last.`,
  options: { "storage-option": STORAGE_OPTION },
  examples: ["lance write-listing ./data"],
  async run({ operands: [root = ""], options, json, terminal }): Promise<ExitStatus> {
    const { files, bytes } = await writeListing(...storageOf(root, options["storage-option"]));
    if (json) terminal.printJson({ files, bytes });
    else terminal.print(`${LISTING} lists ${counted(files, "file")}, ${counted(bytes, "byte")}`);
    return 0;
  },
});
