//! A read-only record of a live catalog: its file format, and the walk that makes it.
