import { useState } from "preact/hooks";
import { Button, Dialog, Form, Notice, TextField } from "../../ui/controls.js";
import { FileDrop } from "../../ui/file-drop.js";
import type { Place } from "../../worker/lance.js";

type Files = [path: string, file: File][];

interface OpenProps {
  onOpen(place: Place | Promise<Place>): void;
  onClose(): void;
}

export function OpenDatabase({ onOpen, onClose }: OpenProps) {
  const [uri, setUri] = useState("");
  const [options, setOptions] = useState({
    endpoint: "",
    region: "",
    access_key_id: "",
    secret_access_key: "",
  });
  const field = (name: keyof typeof options) => ({
    value: options[name],
    onChange: (value: string) => setOptions({ ...options, [name]: value }),
  });
  const openBucket = (): void => {
    const given = Object.entries(options).filter(([, value]) => value !== "");
    const implied = {
      allow_http: String(options.endpoint.startsWith("http:")),
      skip_signature: String(options.access_key_id === ""),
    };
    onOpen({ kind: "s3", uri: uri.trim(), options: { ...implied, ...Object.fromEntries(given) } });
  };
  return (
    <Dialog title="Open a LanceDB database" onClose={onClose}>
      <FileDrop
        label="Drop or choose its folder"
        hint="It is read in place, and never uploaded"
        accepts="folder"
        onFiles={(files) => onOpen(chosenFolder(files))}
        onFolder={(entry) =>
          onOpen(filesBelow(entry).then((files) => ({ kind: "folder", name: entry.name, files })))
        }
      />
      <h3>Or in a bucket</h3>
      <Form onSubmit={openBucket}>
        <TextField label="Location" placeholder="s3://bucket/db" required value={uri} onChange={setUri} />
        <TextField label="Endpoint" placeholder="Empty for AWS" {...field("endpoint")} />
        <TextField label="Region" placeholder="us-east-1" {...field("region")} />
        <TextField
          label="Access key id"
          placeholder="Empty for a public bucket"
          {...field("access_key_id")}
        />
        <TextField label="Secret access key" secret {...field("secret_access_key")} />
        <Notice severity="note">
          The bucket's CORS rules must allow <code>{location.origin}</code>. Keys stay in this tab.
        </Notice>
        <div class="actions">
          <Button onClick={() => onOpen({ kind: "demo" })}>Open the demo</Button>
          <Button primary>Open read-only</Button>
        </div>
      </Form>
    </Dialog>
  );
}

function chosenFolder(files: File[]): Place {
  const [name = ""] = files[0]?.webkitRelativePath.split("/") ?? [];
  return {
    kind: "folder",
    name,
    files: files.map((file) => [file.webkitRelativePath.slice(name.length + 1), file]),
  };
}

/** A dropped entry cannot be sent to a worker, but its files can. */
async function filesBelow(entry: FileSystemEntry, path = ""): Promise<Files> {
  if (entry.isFile)
    return [[path, await new Promise((...settle) => (entry as FileSystemFileEntry).file(...settle))]];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Promise<Files>[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return (await Promise.all(found)).flat();
    found.push(...batch.map((child) => filesBelow(child, path ? `${path}/${child.name}` : child.name)));
  }
}
