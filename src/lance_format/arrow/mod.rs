//! The parts of Arrow's IPC format that rows and deletion files arrive in.

mod flatbuffer;
mod ipc;

pub use ipc::Ipc;
