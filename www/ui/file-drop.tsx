import { useState } from "preact/hooks";
import { chosenFolder, droppedFolder, type Folder } from "./folder.js";
import { Icon } from "./icon.js";

interface FileDropProps {
  label: string;
  hint: string;
  accepts: "file" | "files" | "folder";
  onFiles?(files: File[]): void;
  onFolder?(folder: Folder): void;
}

export function FileDrop({ label, hint, accepts, onFiles, onFolder }: FileDropProps) {
  const [over, setOver] = useState(false);
  const [problem, setProblem] = useState<string>();
  const hover = (event: DragEvent): void => {
    event.preventDefault();
    setOver(true);
  };
  const drop = (event: DragEvent): void => {
    event.preventDefault();
    setOver(false);
    setProblem(undefined);
    const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
    const hasFolder = entries.some((entry) => entry.isDirectory);
    const total = event.dataTransfer?.files.length ?? 0;
    if (total > 1 && accepts !== "files") setProblem(`Those are ${total}; drop one ${accepts} at a time`);
    else if (onFolder && hasFolder)
      droppedFolder(entries).then(onFolder, () => setProblem("That folder could not be read"));
    else if (!onFiles || hasFolder)
      setProblem(onFiles ? "That is a folder; drop a file" : "That is a file; drop a folder");
    else if (event.dataTransfer?.files.length) onFiles([...event.dataTransfer.files]);
  };
  const choose = (input: HTMLInputElement): void => {
    const files = [...(input.files ?? [])];
    setProblem(undefined);
    if (files.length > 0 && accepts === "folder") onFolder?.(chosenFolder(files));
    else if (files.length > 0) onFiles?.(files);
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
        <small role={problem ? "alert" : undefined}>{problem ?? hint}</small>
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
