//! Reads the dates and times that catalogs and listing tools write.

use crate::time::{days_from_date, rfc3339};

/// Milliseconds since 1970 of `2026-01-02T03:04:05.678+01:00`, and whether the text named its zone.
/// A space may stand for the `T`; seconds, fraction and zone may be missing.
pub fn parse(text: &[u8]) -> Option<(i64, bool)> {
    let [y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, b'T' | b' ', h0, h1, b':', n0, n1, ref rest @ ..] =
        *text
    else {
        return None;
    };
    let (century @ ..100, year @ ..100, month @ 1..=12, day @ 1..=31, hour @ ..24, minute @ ..60) =
        (pair(y0, y1), pair(y2, y3), pair(m0, m1), pair(d0, d1), pair(h0, h1), pair(n0, n1))
    else {
        return None;
    };
    let (second @ ..=60, mut rest) = (match *rest {
        [b':', s0, s1, ref after @ ..] => (pair(s0, s1), after),
        _ => (0, rest),
    }) else {
        return None;
    };
    let mut ms = ((hour * 60 + minute) * 60 + second) * 1000;
    if let [b'.', fraction @ ..] = rest {
        let mut unit = 100_u32;
        rest = fraction;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            (ms, unit, rest) = (ms + ((*digit - b'0') as u32 * unit) as i64, unit / 10, after);
        }
    }
    ms += days_from_date(century * 100 + year, month, day) * 86_400_000;
    match rest {
        [b'Z'] => Some((ms, true)),
        [] => Some((ms, false)),
        zone => Some((ms - offset_minutes(zone.trim_ascii())? * 60_000, true)),
    }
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
    fn refuses_what_is_no_time() {
        for text in ["", "2024-13-01T00:00:00Z", "02/01/2024 10:00:00", "2024-01-01T00:00:00 noon"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
