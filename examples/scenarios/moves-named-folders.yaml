# A namespace's folder holds its name and its ancestors', so it can be neither renamed nor moved.
name: moves with names in the folders
storage-profile:
  type: s3
  bucket: lake
  key-prefix: wh
  region: eu-central-1
  sts-enabled: false
  storage-layout: { type: full-hierarchy, namespace: "{name}-{uuid}", tabular: "{name}-{uuid}" }
steps:
  - { op: create-namespace, namespace: eu }
  - { op: create-namespace, namespace: emea }
  - { op: create-namespace, namespace: eu.sales }
  - { op: create-namespace, namespace: eu.ops }
  - { op: create-table, namespace: eu.sales, name: orders }
  - {
      op: move-namespace,
      namespace: eu.ops,
      to: eu.operations,
      expect: { error: StorageLayoutForbidsNamespaceMove },
    }
  - {
      op: move-namespace,
      namespace: eu.sales,
      to: emea.sales,
      expect: { error: StorageLayoutForbidsNamespaceMove },
    }
