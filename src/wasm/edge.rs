//! Exports for the edge handler.
