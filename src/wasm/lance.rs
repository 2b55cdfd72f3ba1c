//! Exports for routing, connections and namespaces.
