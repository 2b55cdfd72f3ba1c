//! The parts of Arrow's IPC format that rows and deletion files travel in.

pub mod flatbuffer;
pub mod ipc;
mod write;

pub use ipc::Ipc;
pub use write::write_stream;

/// The cases of a field's type.
pub mod kind {
    pub const NULL: u64 = 1;
    pub const INT: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const BINARY: u64 = 4;
    pub const UTF8: u64 = 5;
    pub const BOOL: u64 = 6;
    pub const DATE: u64 = 8;
    pub const TIMESTAMP: u64 = 10;
    pub const LIST: u64 = 12;
    pub const STRUCT: u64 = 13;
    pub const FIXED_SIZE_LIST: u64 = 16;
    pub const LARGE_BINARY: u64 = 19;
    pub const LARGE_UTF8: u64 = 20;
    pub const LARGE_LIST: u64 = 21;
    pub const BINARY_VIEW: u64 = 23;
    pub const UTF8_VIEW: u64 = 24;
}
