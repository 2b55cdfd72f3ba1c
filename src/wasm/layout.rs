//! Exports for profiles, layouts and scenarios.
