//! Bytes to text.

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub struct Decoded {
    pub text: String,
    pub encoding: &'static Encoding,
    pub has_mark: bool,
}

/// The text before the first undecodable byte, and what is wrong there.
pub struct Undecodable(pub String, pub &'static str);

/// UTF-16 shows by its byte order mark or, since every readable form starts in ASCII, by a zero.
fn utf16(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// A whole file: UTF-16, UTF-8, or Windows-1252 if it has no sequence of UTF-8 at all.
pub fn decode(mut bytes: Vec<u8>) -> Result<Decoded, Undecodable> {
    let refuse = |cause| Err(Undecodable(String::new(), cause));
    let has_mark = Encoding::for_bom(&bytes).is_some();
    let encoding = match bytes[..] {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return refuse("the file is compressed; unpack it first");
        }
        [0xff, 0xfe, 0, 0, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=0xff, 0, 0, 0, ..]
        | [0, 0, 0, 1..=0xff, ..] => {
            return refuse("the file is UTF-32 or binary; save it as UTF-8");
        }
        _ => utf16(&bytes).unwrap_or(UTF_8),
    };
    if encoding != UTF_8 {
        // Shell tools append a one-byte line end to whatever they are given.
        let whole = bytes.strip_suffix(b"\n").filter(|rest| rest.len() % 2 == 0).unwrap_or(&bytes);
        let mut text = String::with_capacity(whole.len() / 2 * 3 + 4);
        let mut decoder = encoding.new_decoder_with_bom_removal();
        return match decoder.decode_to_string_without_replacement(whole, &mut text, true).0 {
            DecoderResult::InputEmpty => Ok(Decoded { text, encoding, has_mark }),
            _ if whole.len() % 2 == 1 => {
                Err(Undecodable(text, "the file ends in the middle of a UTF-16 character"))
            }
            _ => Err(Undecodable(text, "this UTF-16 character lacks its other half")),
        };
    }
    bytes.drain(..if has_mark { 3 } else { 0 });
    let bytes = match String::from_utf8(bytes) {
        Ok(text) => return Ok(Decoded { text, encoding, has_mark }),
        Err(error) => error.into_bytes(),
    };
    if !has_mark && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) {
        let text = WINDOWS_1252.decode_without_bom_handling(&bytes).0.into_owned();
        return Ok(Decoded { text, encoding: WINDOWS_1252, has_mark });
    }
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    Err(Undecodable(
        valid.to_owned(),
        "this byte is not UTF-8, unlike others in the file; save it again as UTF-8",
    ))
}

/// A stream in UTF-16, as Windows PowerShell saves a command's output.
pub struct Utf16(Decoder);

impl Utf16 {
    pub fn detect(head: &[u8]) -> Option<Self> {
        utf16(head).map(|encoding| Self(encoding.new_decoder_with_bom_removal()))
    }

    /// Appends `chunk` to `text` as UTF-8.
    pub fn decode(&mut self, chunk: &[u8], text: &mut Vec<u8>) {
        let start = text.len();
        text.resize(start + self.0.max_utf8_buffer_length(chunk.len()).unwrap_or(0), 0);
        let (_, _, written, _) = self.0.decode_to_utf8(chunk, &mut text[start..], false);
        text.truncate(start + written);
    }
}
