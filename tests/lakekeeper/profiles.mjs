export const hierarchy = (namespace, tabular = namespace) => ({ type: "full-hierarchy", namespace, tabular });

export const profile = (layout, changes = {}) => ({
  type: "s3",
  bucket: "lake",
  "key-prefix": "wh",
  region: "eu-central-1",
  "sts-enabled": false,
  "storage-layout": layout,
  ...changes,
});

export const codes = ({ diagnostics }, severity) =>
  diagnostics.filter((found) => !severity || found.severity === severity).map(({ code }) => code);
