//! Templates, layouts, storage profiles and locations.
