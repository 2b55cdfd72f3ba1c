//! Reads the dates and times that catalogs and listing tools write.

use crate::time::{days_from_date, rfc3339};

/// Milliseconds since 1970 of `2026-01-02T03:04:05.678+01:00`, and whether the text named its zone.
/// A space may stand for the `T`; seconds, fraction and zone may be missing.
pub fn parse(text: &[u8]) -> Option<(i64, bool)> {
    let (date, rest) = text.split_first_chunk()?;
    let (time, rest) = rest.split_first_chunk()?;
    let [century, _, year, _, _, month, ..] = pairs(date, b"0000-00-")?;
    let [day, _, _, hour, _, _, minute, _] =
        pairs(time, if time[2] == b' ' { b"00 00:00" } else { b"00T00:00" })?;
    if !matches!((month, day, hour, minute), (1..=12, 1..=31, ..24, ..60)) {
        return None;
    }
    let days = days_from_date(u32::from(century) * 100 + u32::from(year), month.into(), day.into());
    let (second @ ..=60, mut rest) = (match *rest {
        [b':', s0, s1, ref after @ ..] => (pair(s0, s1), after),
        _ => (0, rest),
    }) else {
        return None;
    };
    let mut ms = ((i64::from(hour) * 60 + i64::from(minute)) * 60 + second) * 1000;
    if let &[b'.', hundreds @ b'0'..=b'9', tens, ones, b'Z'] = rest
        && let rest @ ..100 = pair(tens, ones)
    {
        return Some((days * 86_400_000 + ms + i64::from(hundreds - b'0') * 100 + rest, true));
    }
    if let [b'.', fraction @ ..] = rest {
        let mut unit = 100_u32;
        rest = fraction;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            (ms, unit, rest) = (ms + ((*digit - b'0') as u32 * unit) as i64, unit / 10, after);
        }
    }
    ms += days * 86_400_000;
    match rest {
        [b'Z'] => Some((ms, true)),
        [] => Some((ms, false)),
        zone => Some((ms - offset_minutes(zone.trim_ascii())? * 60_000, true)),
    }
}

/// If `text` has a digit wherever `shape` has a zero, and is otherwise the same, gives for each place
/// the two-digit number that starts there. All eight bytes are handled at once.
#[inline(always)]
fn pairs(text: &[u8; 8], shape: &[u8; 8]) -> Option<[u8; 8]> {
    const ONES: u64 = u64::MAX / 0xff;
    let shape = u64::from_le_bytes(*shape);
    let values = u64::from_le_bytes(*text) ^ shape;
    // The separators that a time can hold all differ from a zero in their lowest five bits.
    let is_separator = (((shape ^ (ONES * 0x30)) & (ONES * 0x1f)) + ONES * 0x7f) >> 7 & ONES;
    let too_large = (values.wrapping_add(ONES * (0x80 - 10) + is_separator * 9) | values) & (ONES << 7);
    (too_large == 0).then(|| (values * 10 + (values >> 8)).to_le_bytes())
}

fn offset_minutes(zone: &[u8]) -> Option<i64> {
    let (hours, minutes) = match *zone {
        [b'Z' | b'z'] | [b'U', b'T', b'C'] | [b'G', b'M', b'T'] => (0, 0),
        [b'+' | b'-', h0, h1] => (pair(h0, h1), 0),
        [b'+' | b'-', h0, h1, b':', m0, m1] | [b'+' | b'-', h0, h1, m0, m1] => (pair(h0, h1), pair(m0, m1)),
        _ => return None,
    };
    let sign = if zone.starts_with(b"-") { -1 } else { 1 };
    (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))
}

/// Two digits as a number. Anything else gives 100, which no part of a time can be.
#[inline(always)]
fn pair(tens: u8, ones: u8) -> i64 {
    match (tens, ones) {
        (b'0'..=b'9', b'0'..=b'9') => ((tens - b'0') * 10 + (ones - b'0')) as i64,
        _ => 100,
    }
}

pub fn serialize<S: serde::Serializer>(ms: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&ms.map(rfc3339), serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_spelling_of_one_instant() {
        for text in [
            "2024-02-29T12:34:56.789Z",
            "2024-02-29T12:34:56.789123456+00:00",
            "2024-02-29T14:04:56.789+01:30",
            "2024-02-29 07:34:56.789-0500",
            "2024-02-29 12:34:56.789 UTC",
        ] {
            assert_eq!(parse(text.as_bytes()), Some((1_709_210_096_789, true)), "{text}");
        }
        assert_eq!(parse(b"2024-02-29 12:34"), Some((1_709_210_040_000, false)));
    }

    #[test]
    fn takes_only_the_right_kind_of_byte_at_each_place() {
        let good = *b"2024-01-01T00:00:00.000Z";
        for (place, byte) in (0..19).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
            let mut text = good;
            text[place] = byte;
            let is_alike = byte == good[place] || byte.is_ascii_digit() && good[place].is_ascii_digit();
            if !is_alike && (place, byte) != (10, b' ') {
                assert_eq!(parse(&text), None, "{byte} at {place}");
            }
        }
    }

    #[test]
    fn refuses_what_is_no_time() {
        for text in ["", "2024-13-01T00:00:00Z", "02/01/2024 10:00:00", "2024-01-01T00:00:00 noon"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
