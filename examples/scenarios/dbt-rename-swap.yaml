# dbt builds a model under a temporary name and swaps it in. The renamed table keeps its
# folder, so with {name} alone the second run finds that folder taken.
name: dbt run twice
storage-profile:
  type: s3
  bucket: lake
  key-prefix: wh
  region: eu-central-1
  sts-enabled: false
  storage-layout: { type: full-hierarchy, namespace: "{name}-{uuid}", tabular: "{name}" }
steps:
  - { op: create-namespace, namespace: shop }
  - { op: create-table, namespace: shop, name: orders__dbt_tmp }
  - { op: rename-table, namespace: shop, name: orders__dbt_tmp, to-name: orders }
  - { op: create-table, namespace: shop, name: orders__dbt_tmp, expect: { error: LocationAlreadyTaken } }
