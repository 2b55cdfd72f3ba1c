//! Reads the dates and times that catalogs and listing tools write.

use crate::time::{days_from_date, rfc3339};

/// Milliseconds since 1970 of `2026-01-02T03:04:05.678+01:00`, and whether the text named its zone.
/// A space may stand for the `T`; seconds, fraction and zone may be missing.
pub fn parse(text: &[u8]) -> Option<(i64, bool)> {
    let (&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, b'T' | b' ', h0, h1, b':', n0, n1], mut rest) =
        text.split_first_chunk()?
    else {
        return None;
    };
    let (month, day, hour, minute) = (pair(m0, m1)?, pair(d0, d1)?, pair(h0, h1)?, pair(n0, n1)?);
    if !(1..=12).contains(&month) || !(1..=31).contains(&day) || hour > 23 || minute > 59 {
        return None;
    }
    let days = days_from_date(pair(y0, y1)? * 100 + pair(y2, y3)?, month, day);
    let mut ms = ((days * 24 + hour) * 60 + minute) * 60_000;
    if let [b':', s0, s1, after @ ..] = rest {
        ms += pair(*s0, *s1)? * 1000;
        rest = after;
    }
    if let [b'.', after @ ..] = rest {
        let (fraction, after) = after.split_at(after.iter().take_while(|byte| byte.is_ascii_digit()).count());
        ms += fraction
            .iter()
            .zip([100, 10, 1])
            .map(|(digit, unit)| i64::from(digit - b'0') * unit)
            .sum::<i64>();
        rest = after;
    }
    match rest.trim_ascii() {
        [] => Some((ms, false)),
        zone => Some((ms - offset_minutes(zone)? * 60_000, true)),
    }
}

fn offset_minutes(zone: &[u8]) -> Option<i64> {
    let minutes = match *zone {
        [b'Z' | b'z'] | [b'U', b'T', b'C'] | [b'G', b'M', b'T'] => 0,
        [b'+' | b'-', h0, h1] => pair(h0, h1)? * 60,
        [b'+' | b'-', h0, h1, b':', m0, m1] | [b'+' | b'-', h0, h1, m0, m1] => {
            pair(h0, h1)? * 60 + pair(m0, m1)?
        }
        _ => return None,
    };
    Some(if zone.starts_with(b"-") { -minutes } else { minutes })
}

fn pair(tens: u8, ones: u8) -> Option<i64> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| i64::from(tens * 10 + ones))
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
    fn refuses_what_is_no_time() {
        for text in ["", "2024-13-01T00:00:00Z", "02/01/2024 10:00:00", "2024-01-01T00:00:00 noon"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
