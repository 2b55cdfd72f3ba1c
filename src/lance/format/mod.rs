//! The slice of the Lance table and file formats that lakepath reads and writes.
//!
//! A table is a folder of version files, each holding a [`Manifest`], and the data files they name.
//! String columns can be read ([`read_strings`]), which is all a catalog needs. Every type in
//! [`DataType`] can be written, and so can lists and structs of them.

mod array;
pub(crate) mod arrow;
mod buffers;
mod bytes;
mod column;
mod compression;
mod data_type;
mod dictionary;
mod file;
mod filter;
mod fsst;
pub(crate) mod jsonb;
mod proto;
mod protobuf;
mod rows;
mod scan;
mod schema;
mod schema_input;
mod schema_json;
mod string_table;
mod strings;
mod table;

pub(crate) use array::{Array, Kind};
pub(crate) use buffers::ColumnBuffers;
pub(crate) use data_type::{DataType, TimeUnit};
pub use file::FileFormat;
pub(crate) use filter::{Filter, Where, field_path};
pub use rows::Batch;
pub(crate) use rows::{
    Filler, Input, MAX_DECODED_MIB, PartsSchema, Splitter, blank_overwrite, check_input_size, is_text,
};
pub(crate) use scan::{DistanceType, Key, Nearest, Progress, Query, Reader, RowCache};
pub use schema::{Field, Schema};
pub(crate) use schema::{Metadata, Tree};
#[cfg(feature = "internals")]
pub use string_table::{StringTable, decode_strings};
pub use string_table::{read_strings, write_strings};
pub use strings::Strings;
pub use table::*;
