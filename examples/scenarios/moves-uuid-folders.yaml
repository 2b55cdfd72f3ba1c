# A namespace's folder holds its ancestors but no name, so it can be renamed but not moved.
name: moves with UUID folders
storage-profile:
  type: s3
  bucket: lake
  key-prefix: wh
  region: eu-central-1
  sts-enabled: false
  storage-layout: { type: full-hierarchy, namespace: "{uuid}", tabular: "{uuid}" }
steps:
  - { op: create-namespace, namespace: eu }
  - { op: create-namespace, namespace: emea }
  - { op: create-namespace, namespace: eu.sales }
  - { op: create-namespace, namespace: eu.ops }
  - { op: create-table, namespace: eu.sales, name: orders }
  - { op: move-namespace, namespace: eu.ops, to: eu.operations, expect: {} }
  - {
      op: move-namespace,
      namespace: eu.sales,
      to: emea.sales,
      expect: { error: StorageLayoutForbidsNamespaceMove },
    }
