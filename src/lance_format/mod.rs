//! The slice of the Lance table and file formats that lakepath reads and writes.
