//! Exports for snapshots and audits.
