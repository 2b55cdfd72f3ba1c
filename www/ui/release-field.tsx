import { SelectField } from "./fields.js";

const RELEASES = { "": "Default", "0.14": "0.14", "0.13": "0.13", "0.12": "0.12" };

interface ReleaseProps {
  /** None stands for the one that the input names, or else the newest. */
  release: string | undefined;
  disabled?: boolean;
  onChange(release: string | undefined): void;
}

export function ReleaseField({ release = "", disabled, onChange }: ReleaseProps) {
  return (
    <SelectField
      label="Lakekeeper version"
      value={release}
      options={RELEASES}
      disabled={disabled}
      onChange={(chosen) => onChange(chosen || undefined)}
    />
  );
}
