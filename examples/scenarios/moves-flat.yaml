# Namespaces have no folders, so any of them can be renamed or moved, unless it has children.
name: moves under a flat layout
storage-profile:
  type: s3
  bucket: lake
  key-prefix: wh
  region: eu-central-1
  sts-enabled: false
  storage-layout: { type: tabular-only, tabular: "{name}-{uuid}" }
steps:
  - { op: create-namespace, namespace: eu }
  - { op: create-namespace, namespace: emea }
  - { op: create-namespace, namespace: eu.sales }
  - { op: create-namespace, namespace: eu.ops }
  - { op: create-table, namespace: eu.sales, name: orders }
  - { op: move-namespace, namespace: eu.ops, to: eu.operations, expect: {} }
  - { op: move-namespace, namespace: eu.sales, to: emea.sales, expect: {} }
  - { op: move-namespace, namespace: emea, to: world, expect: { error: NamespaceHasChildren } }
