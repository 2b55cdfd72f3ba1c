//! Bytes to text.

use yore::code_pages::CP1252;

const MARK: u16 = 0xfeff;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Windows1252,
}

pub struct Decoded {
    pub text: String,
    pub encoding: Encoding,
    pub has_mark: bool,
}

/// The text before the first undecodable byte, and what is wrong there.
pub struct Undecodable(pub String, pub &'static str);

/// A whole file: UTF-16, UTF-8, or Windows-1252 if it has no sequence of UTF-8 at all.
pub fn decode(mut bytes: Vec<u8>) -> Result<Decoded, Undecodable> {
    let refuse = |cause| Err(Undecodable(String::new(), cause));
    let utf16 = match bytes[..] {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return refuse("the file is compressed; unpack it first");
        }
        [0xff, 0xfe, 0, 0, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=0xff, 0, 0, 0, ..]
        | [0, 0, 0, 1..=0xff, ..] => {
            return refuse("the file is UTF-32 or binary; save it as UTF-8");
        }
        _ => Utf16::detect(&bytes),
    };
    if let Some(Utf16 { unit, .. }) = utf16 {
        // Shell tools append a one-byte line end to whatever they are given.
        let whole = bytes.strip_suffix(b"\n").filter(|rest| rest.len() % 2 == 0).unwrap_or(&bytes);
        let (pairs, odd) = whole.as_chunks();
        let has_mark = pairs.first().is_some_and(|&pair| unit(pair) == MARK);
        let units = pairs.iter().skip(has_mark.into()).map(|&pair| unit(pair));
        let text = char::decode_utf16(units.clone()).map_while(Result::ok).collect();
        return match char::decode_utf16(units).all(|character| character.is_ok()) {
            _ if !odd.is_empty() => {
                Err(Undecodable(text, "the file ends in the middle of a UTF-16 character"))
            }
            true => Ok(Decoded { text, encoding: Encoding::Utf16, has_mark }),
            false => Err(Undecodable(text, "this UTF-16 character lacks its other half")),
        };
    }
    let has_mark = bytes.starts_with("\u{feff}".as_bytes());
    bytes.drain(..if has_mark { 3 } else { 0 });
    let bytes = match String::from_utf8(bytes) {
        Ok(text) => return Ok(Decoded { text, encoding: Encoding::Utf8, has_mark }),
        Err(error) => error.into_bytes(),
    };
    if !has_mark && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) {
        let text = CP1252.decode(&bytes).into_owned();
        return Ok(Decoded { text, encoding: Encoding::Windows1252, has_mark });
    }
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    Err(Undecodable(
        valid.to_owned(),
        "this byte is not UTF-8, unlike others in the file; save it again as UTF-8",
    ))
}

/// A stream in UTF-16, as Windows PowerShell saves a command's output.
pub struct Utf16 {
    unit: fn([u8; 2]) -> u16,
    /// The start of a character that the last chunk cut.
    pending: Vec<u8>,
}

impl Utf16 {
    /// UTF-16 shows by its byte order mark or, since every readable form starts in ASCII, by a zero.
    pub fn detect(head: &[u8]) -> Option<Self> {
        let unit = match head {
            [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => u16::from_le_bytes,
            [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => u16::from_be_bytes,
            _ => return None,
        };
        Some(Self { unit, pending: Vec::new() })
    }

    /// Appends `chunk` to `text` as UTF-8, with its byte order mark.
    pub fn decode(&mut self, chunk: &[u8], text: &mut Vec<u8>) {
        self.pending.extend_from_slice(chunk);
        let mut units: Vec<u16> = self.pending.as_chunks().0.iter().map(|&pair| (self.unit)(pair)).collect();
        units.pop_if(|last| matches!(last, 0xd800..0xdc00));
        text.extend_from_slice(String::from_utf16_lossy(&units).as_bytes());
        self.pending.drain(..units.len() * 2);
    }
}
