//! Windows PowerShell saves a command's output as UTF-16.

pub struct Utf16 {
    unit: fn([u8; 2]) -> u16,
    /// The start of a character whose end is in the next chunk.
    held: Vec<u8>,
}

impl Utf16 {
    pub fn detect(head: &[u8]) -> Option<Self> {
        let unit = match head {
            [0xff, 0xfe, ..] | [1..=255, 0, _, 0, ..] => u16::from_le_bytes,
            [0xfe, 0xff, ..] | [0, 1..=255, 0, ..] => u16::from_be_bytes,
            _ => return None,
        };
        Some(Self { unit, held: Vec::new() })
    }

    /// Appends `chunk` to `text` as UTF-8.
    pub fn decode(&mut self, chunk: &[u8], text: &mut Vec<u8>) {
        self.held.extend_from_slice(chunk);
        let mut pairs = self.held.as_chunks::<2>().0;
        if let [whole @ .., last] = pairs
            && (0xd800..0xdc00).contains(&(self.unit)(*last))
        {
            pairs = whole;
        }
        for decoded in char::decode_utf16(pairs.iter().map(|pair| (self.unit)(*pair))) {
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        self.held.drain(..pairs.len() * 2);
    }
}
