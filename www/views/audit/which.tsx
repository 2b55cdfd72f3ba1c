import { useRef } from "preact/hooks";
import { engine } from "../../engine.js";
import { Card, Facts, Failed } from "../../ui/controls.js";
import { TextField } from "../../ui/fields.js";
import { useAnswer } from "../../ui/hooks.js";

interface WhichProps {
  catalog: File | undefined;
  base: string | undefined;
  path: string;
  onPath(path: string): void;
}

export function Which({ catalog, base, path, onPath }: WhichProps) {
  const sent = useRef<File>(undefined);
  const { value: owner, failure } = useAnswer(async () => {
    if (!path.trim()) return undefined;
    if (sent.current !== catalog) await engine.setCatalog(catalog);
    sent.current = catalog;
    return engine.which(path, base);
  }, [catalog, base, path]);
  const code = (text: string | null) => text && <code>{text}</code>;
  return (
    <Card title="Which table is this path?">
      <div class="fields">
        <TextField
          label="Path or key"
          placeholder="s3://lake/wh/…/data/0.parquet"
          value={path}
          onChange={onPath}
        />
      </div>
      <Failed failure={failure} />
      {owner && !failure && (
        <Facts
          rows={[
            ["Owner", owner.name ? <strong key="name">{owner.name}</strong> : "No table that is known here"],
            ["State", owner.state && `${owner.state} ${owner.kind}`],
            ["Shared with", owner["shared-with"].join(", ") || null],
            ["Namespace", owner.namespace],
            ["Role", owner.role],
            ["Layout", owner.layout],
            ["Folder", code(owner.location ?? owner.folder)],
            ["Created", owner.uuids.at(-1)?.created],
            ["Ask Lakekeeper", code(owner.search)],
          ]}
        />
      )}
    </Card>
  );
}
