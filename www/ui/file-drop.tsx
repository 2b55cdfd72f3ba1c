import { useState } from "preact/hooks";
import { Icon } from "./icon.js";

interface FileDropProps {
  label: string;
  hint: string;
  accepts: "file" | "files" | "folder";
  onFiles(files: File[]): void;
  /** A dropped folder arrives as an entry, not as its files. */
  onFolder?(entry: FileSystemEntry): void;
}

export function FileDrop({ label, hint, accepts, onFiles, onFolder }: FileDropProps) {
  const [over, setOver] = useState(false);
  const hover = (event: DragEvent): void => {
    event.preventDefault();
    setOver(true);
  };
  const drop = (event: DragEvent): void => {
    event.preventDefault();
    setOver(false);
    const entry = event.dataTransfer?.items[0]?.webkitGetAsEntry();
    if (onFolder && entry?.isDirectory) onFolder(entry);
    else if (event.dataTransfer?.files.length) onFiles([...event.dataTransfer.files]);
  };
  const choose = (input: HTMLInputElement): void => {
    if (input.files?.length) onFiles([...input.files]);
    input.value = "";
  };
  return (
    <label
      class={over ? "drop over" : "drop"}
      onDragOver={hover}
      onDragLeave={() => setOver(false)}
      onDrop={drop}
    >
      <Icon name={accepts === "folder" ? "folder" : "upload"} />
      <span>
        <strong>{label}</strong>
        <small>{hint}</small>
      </span>
      <input
        class="unseen"
        type="file"
        multiple={accepts !== "file"}
        ref={(input) => void input?.toggleAttribute("webkitdirectory", accepts === "folder")}
        onChange={(event) => choose(event.currentTarget)}
      />
    </label>
  );
}
