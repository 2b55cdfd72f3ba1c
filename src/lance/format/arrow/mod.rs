//! The parts of Arrow's IPC format that rows and deletion files travel in.

pub(super) mod flatbuffer;
pub(super) mod ipc;
mod schema;
mod write;

pub(super) use ipc::Ipc;
pub(crate) use write::{END_OF_STREAM, batch_message, schema_message, write_file, write_stream};

/// The cases of a field's type.
pub(super) mod kind {
    pub(crate) const NULL: u64 = 1;
    pub(crate) const INT: u64 = 2;
    pub(crate) const FLOAT: u64 = 3;
    pub(crate) const BINARY: u64 = 4;
    pub(crate) const UTF8: u64 = 5;
    pub(crate) const BOOL: u64 = 6;
    pub(crate) const DECIMAL: u64 = 7;
    pub(crate) const DATE: u64 = 8;
    pub(crate) const TIME: u64 = 9;
    pub(crate) const TIMESTAMP: u64 = 10;
    pub(crate) const LIST: u64 = 12;
    pub(crate) const STRUCT: u64 = 13;
    pub(crate) const FIXED_SIZE_BINARY: u64 = 15;
    pub(crate) const FIXED_SIZE_LIST: u64 = 16;
    pub(crate) const MAP: u64 = 17;
    pub(crate) const DURATION: u64 = 18;
    pub(crate) const LARGE_BINARY: u64 = 19;
    pub(crate) const LARGE_UTF8: u64 = 20;
    pub(crate) const LARGE_LIST: u64 = 21;
    pub(crate) const BINARY_VIEW: u64 = 23;
    pub(crate) const UTF8_VIEW: u64 = 24;
}
