//! Writes answers as JSON.

use serde::Serialize;
use std::io::{Result, Write};

/// Half of all writes are one quote, comma or colon. In the module, copying even those is a call into the host.
struct Buffer(Vec<u8>);

impl Write for Buffer {
    #[inline(never)]
    fn write_all(&mut self, bytes: &[u8]) -> Result<()> {
        match bytes {
            &[byte] => self.0.push(byte),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    let mut buffer = Buffer(Vec::with_capacity(128));
    // Only a map with keys that are not text fails to serialise, and the crate has none.
    serde_json::to_writer(&mut buffer, value).map_or(Vec::new(), |()| buffer.0)
}
