//! Bytes to text.

use super::forgiven::Lapse;
use std::string::FromUtf8Error;

/// The text before the first undecodable byte, and what is wrong there.
pub(super) struct Undecodable(pub String, pub &'static str);

pub(super) fn decode(mut bytes: Vec<u8>) -> Result<(String, Option<Lapse>), Undecodable> {
    let refuse = |cause| Err(Undecodable(String::new(), cause));
    match bytes[..] {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            refuse("the file is compressed; unpack it first")
        }
        [0xff, 0xfe, 0, 0, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=0xff, 0, 0, 0, ..]
        | [0, 0, 0, 1..=0xff, ..] => refuse("the file is UTF-32 or binary; save it as UTF-8"),
        [0xff, 0xfe, ref rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, ref rest @ ..] => utf16(rest, u16::from_be_bytes),
        // Every readable form starts with an ASCII character.
        [1..=0xff, 0, ..] => utf16(&bytes, u16::from_le_bytes),
        [0, 1..=0xff, ..] => utf16(&bytes, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => {
            bytes.drain(..3);
            Ok((String::from_utf8(bytes).map_err(damaged)?, Some(Lapse::ByteOrderMark)))
        }
        _ => match String::from_utf8(bytes) {
            Ok(text) => Ok((text, None)),
            // One well-formed sequence shows that the file is damaged UTF-8 instead.
            Err(error) if error.as_bytes().utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => Ok((
                error.as_bytes().iter().map(|&byte| windows_1252(byte)).collect(),
                Some(Lapse::Windows1252),
            )),
            Err(error) => Err(damaged(error)),
        },
    }
}

fn damaged(error: FromUtf8Error) -> Undecodable {
    let valid = error.as_bytes().utf8_chunks().next().map_or("", |chunk| chunk.valid());
    Undecodable(valid.to_owned(), "this byte is not UTF-8, unlike others in the file; save it again as UTF-8")
}

/// Windows-1252 is Latin-1 but for the 32 bytes from 0x80.
fn windows_1252(byte: u8) -> char {
    let special = byte.checked_sub(0x80).and_then(|index| {
        "€\u{fffd}‚ƒ„…†‡ˆ‰Š‹Œ\u{fffd}Ž\u{fffd}\u{fffd}‘’“”•–—˜™š›œ\u{fffd}žŸ".chars().nth(index.into())
    });
    special.unwrap_or(byte.into())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<(String, Option<Lapse>), Undecodable> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().map(|pair| unit(*pair))) {
        match decoded {
            Ok(character) => text.push(character),
            Err(_) => return Err(Undecodable(text, "this UTF-16 character lacks its other half")),
        }
    }
    match odd {
        // Shell tools append a one-byte line end to whatever they are given.
        [] | [b'\n'] => Ok((text, Some(Lapse::Utf16))),
        _ => Err(Undecodable(text, "the file ends in the middle of a UTF-16 character")),
    }
}
