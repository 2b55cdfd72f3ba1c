# Steps that start from a real warehouse: add --from examples/audit/snapshot.json.
name: flatten, then rename
steps:
  - { op: set-layout, storage-layout: { type: tabular-only, tabular: "{name}-{uuid}" } }
  - { op: create-table, namespace: sales, name: refunds }
  - { op: move-namespace, namespace: sales, to: revenue, expect: { error: NamespaceHasChildren } }
