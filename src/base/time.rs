//! Dates and times as milliseconds since 1970, UTC. Nothing here reads a clock.

use crate::{Result, error};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat};

pub(crate) const MS_PER_DAY: i64 = 86_400_000;
/// The first and the last moment with a year of four digits.
const RANGE_MS: (i64, i64) = (-62_167_219_200_000, 253_402_300_799_999);

/// `2026-01-02T03:04:05.678Z`
pub(crate) fn rfc3339(ms: i64) -> String {
    let time = DateTime::from_timestamp_millis(ms.clamp(RANGE_MS.0, RANGE_MS.1)).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub(crate) fn serialize<S: serde::Serializer>(ms: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&ms.map(rfc3339), serializer)
}

pub(crate) fn deserialize<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<i64>, D::Error> {
    let text: Option<String> = serde::Deserialize::deserialize(deserializer)?;
    let read =
        |text: String| Written::iso(text.as_bytes()).ok_or_else(|| serde::de::Error::custom("not a time"));
    Ok(text.map(read).transpose()?.map(|written| written.ms(0)))
}

/// Reads `3d`, `2 weeks` or `1h30m`, as milliseconds.
pub(crate) fn parse_age(text: &str) -> Result<i64> {
    let text = text.trim();
    let is_zero = text.parse() == Ok(0.0);
    let age = if is_zero { Some(0) } else { sum_of_parts(text) };
    age.ok_or_else(|| {
        error!(InvalidInput, "an age is a number and s, m, h, d or w, such as 3d or 1h30m, not \"{text}\"")
    })
}

fn sum_of_parts(mut rest: &str) -> Option<i64> {
    let mut ms = 0.0;
    loop {
        let (number, after) = split_while(rest, |character| character.is_ascii_digit() || character == '.');
        let (unit, after) = split_while(after, char::is_alphabetic);
        ms += number.parse::<f64>().ok()? * unit_ms(unit)? as f64;
        if after.is_empty() {
            return Some(ms as i64);
        }
        rest = after;
    }
}

/// The start that `belongs`, and what follows it and any spaces.
fn split_while(text: &str, belongs: fn(char) -> bool) -> (&str, &str) {
    let (start, rest) = text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()));
    (start, rest.trim_start())
}

fn unit_ms(unit: &str) -> Option<i64> {
    // It may mean months, and an age that is read too short deletes too much.
    if unit == "M" {
        return None;
    }
    Some(match unit.to_ascii_lowercase().as_str() {
        "ms" if unit == "ms" => 1,
        "s" | "sec" | "secs" | "second" | "seconds" => 1000,
        "m" | "min" | "mins" | "minute" | "minutes" => 60_000,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3_600_000,
        "d" | "day" | "days" => MS_PER_DAY,
        "w" | "week" | "weeks" => 7 * MS_PER_DAY,
        _ => return None,
    })
}

/// Reads only `2026-01-02T03:04:05Z` and `2026-01-02T03:04:05.678Z`, as stores write the time of each of millions
/// of objects. It is several times as fast as [`Written`], which reads these alike and all else.
#[inline(always)]
pub(crate) fn utc_ms(text: &[u8]) -> Option<i64> {
    let [_, _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', _, _, ref rest @ .., b'Z'] = *text
    else {
        return None;
    };
    let ms = match *rest {
        [] => 0,
        [b'.', _, _, last] => two_digits(rest, 1)? * 10 + two_digits(&[b'0', last], 0)?,
        _ => return None,
    };
    let year = two_digits(text, 0)? * 100 + two_digits(text, 2)?;
    let date = NaiveDate::from_ymd_opt(year as i32, two_digits(text, 5)?, two_digits(text, 8)?)?;
    let time = date.and_hms_opt(two_digits(text, 11)?, two_digits(text, 14)?, two_digits(text, 17)?)?;
    Some(time.and_utc().timestamp() * 1000 + i64::from(ms))
}

#[inline(always)]
fn two_digits(text: &[u8], at: usize) -> Option<u32> {
    let tens = text[at].wrapping_sub(b'0');
    let ones = text[at + 1].wrapping_sub(b'0');
    if tens < 10 && ones < 10 { Some(u32::from(tens * 10 + ones)) } else { None }
}

/// A moment as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Written {
    /// Without a zone it counts as UTC, and without a time as midnight.
    utc: NaiveDateTime,
    pub has_time: bool,
    pub has_zone: bool,
}

impl Written {
    fn zoned(time: DateTime<chrono::FixedOffset>) -> Self {
        Self { utc: time.naive_utc(), has_time: true, has_zone: true }
    }

    fn local(date: NaiveDate, time: Option<NaiveTime>) -> Self {
        Self { utc: date.and_time(time.unwrap_or_default()), has_time: time.is_some(), has_zone: false }
    }

    /// ISO 8601, in which a space may stand for the `T`, and `UTC` or `GMT` for the `Z`.
    pub(crate) fn iso(text: &[u8]) -> Option<Self> {
        const TENTH_DECIMAL: std::ops::Range<usize> = 20..30;
        let is_too_fine = text.get(TENTH_DECIMAL).is_some_and(|digits| digits.iter().all(u8::is_ascii_digit));
        if is_too_fine || !matches!(text, [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..]) {
            return None;
        }
        let text = str::from_utf8(text).ok()?;
        DateTime::parse_from_rfc3339(text).map(Self::zoned).ok().or_else(|| Self::loose(text))
    }

    fn loose(text: &str) -> Option<Self> {
        let (date, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
        let Some(time) = rest.strip_prefix(['T', 't', ' ']) else {
            return rest.is_empty().then(|| Self::local(date, None));
        };
        let time = time.replace(',', ".");
        let read = |form: &&str| NaiveTime::parse_and_remainder(&time, form).ok();
        let (time, zone) = ["%H:%M:%S%.f", "%H:%M"].iter().find_map(read)?;
        let (local, mut parsed) = (Self::local(date, Some(time)), chrono::format::Parsed::new());
        let zone = match zone.trim_ascii_start() {
            "" => return Some(local),
            "UTC" | "GMT" => "Z",
            zone => zone,
        };
        chrono::format::parse(&mut parsed, zone, chrono::format::StrftimeItems::new("%#z")).ok()?;
        Some(Self::zoned(local.utc.and_local_timezone(parsed.to_fixed_offset().ok()?).single()?))
    }

    /// Also the forms that spreadsheets save, such as `3/25/2026 2:30 PM`. Where day and month could be either
    /// way round, the later date counts: that never makes a new file look old.
    pub(crate) fn any(text: &[u8]) -> Option<Self> {
        Self::iso(text).or_else(|| {
            let text = str::from_utf8(text).ok().filter(|text| text.len() < 48)?.trim();
            if let Ok(time) = DateTime::parse_from_rfc2822(text) {
                return Some(Self::zoned(time));
            }
            let (date, time) = text.split_once(' ').unwrap_or((text, ""));
            let date = date.trim_end_matches(',').replace(['.', '-'], "/");
            let forms = match date.split('/').map(str::len).collect::<Vec<_>>()[..] {
                [4, _, _] => ["%Y/%m/%d"; 2],
                [_, _, 4] => ["%m/%d/%Y", "%d/%m/%Y"],
                [_, _, 2] => ["%m/%d/%y", "%d/%m/%y"],
                _ => return None,
            };
            let date = forms.iter().filter_map(|form| NaiveDate::parse_from_str(&date, form).ok()).max()?;
            let time = time.trim().replace(['\u{202f}', '\u{a0}'], " ");
            let forms = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];
            let read = forms.iter().find_map(|form| NaiveTime::parse_from_str(&time, form).ok());
            (read.is_some() || time.is_empty()).then(|| Self::local(date, read))
        })
    }

    pub(crate) fn nanoseconds(self) -> i128 {
        let utc = self.utc.and_utc();
        i128::from(utc.timestamp()) * 1_000_000_000 + i128::from(utc.timestamp_subsec_nanos())
    }

    /// `offset_ms` is how far ahead of UTC it is if it names no zone.
    pub(crate) fn ms(self, offset_ms: i64) -> i64 {
        self.utc.and_utc().timestamp_millis() - if self.has_zone { 0 } else { offset_ms }
    }

    /// As [`Self::ms`], but a bare date stands for its last moment.
    pub(crate) fn latest_ms(self, offset_ms: i64) -> i64 {
        self.ms(offset_ms) + if self.has_time { 0 } else { MS_PER_DAY - 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn latest(text: &str) -> Option<String> {
        Written::any(text.as_bytes()).map(|written| rfc3339(written.latest_ms(0)))
    }

    #[test]
    fn formats_known_instants() {
        assert_eq!(rfc3339(0), "1970-01-01T00:00:00.000Z");
        assert_eq!(rfc3339(1_709_210_096_789), "2024-02-29T12:34:56.789Z");
        assert_eq!(rfc3339(-1), "1969-12-31T23:59:59.999Z");
    }

    #[test]
    fn reads_each_spelling_of_one_instant() {
        for text in [
            "2024-02-29T12:34:56.789Z",
            "2024-02-29T12:34:56.789123456+00:00",
            "2024-02-29T14:04:56.789+01:30",
            "2024-02-29 07:34:56.789-0500",
            "2024-02-29 07:34:56.789 -05",
            "2024-02-29 12:34:56.789 UTC",
        ] {
            let written = Written::iso(text.as_bytes()).unwrap();
            assert_eq!((written.ms(1), written.has_zone), (1_709_210_096_789, true), "{text}");
        }
        assert_eq!(Written::iso(b"2024-02-29 12:34").map(|time| time.ms(1)), Some(1_709_210_039_999));
        assert_eq!(Written::iso(b"1969-12-31 23:59:59.999999999").map(Written::nanoseconds), Some(-1));
    }

    #[test]
    fn the_quick_way_agrees_with_the_general_one() {
        for text in ["2024-02-29T23:59:59.789Z", "1969-12-31T10:00:50Z", "0000-10-30T00:00:00.001Z"] {
            assert!(utc_ms(text.as_bytes()).is_some(), "{text}");
            for (place, byte) in (0..text.len()).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
                let mut changed = text.as_bytes().to_vec();
                changed[place] = byte;
                if let Some(ms) = utc_ms(&changed) {
                    assert_eq!(Written::iso(&changed).map(|time| time.latest_ms(1)), Some(ms), "{changed:?}");
                }
            }
        }
    }

    #[test]
    fn an_ambiguous_date_is_the_later_one() {
        for (text, expected) in [
            ("3/25/2026 2:30", "2026-03-25T02:30:00.000Z"),
            ("25.03.2026 14:30:05", "2026-03-25T14:30:05.000Z"),
            ("3/4/26, 2:30 PM", "2026-04-03T14:30:00.000Z"),
            ("4/3/2026", "2026-04-03T23:59:59.999Z"),
            ("2026/3/4 2:30", "2026-03-04T02:30:00.000Z"),
            ("Wed, 25 Mar 2026 02:30:00 GMT", "2026-03-25T02:30:00.000Z"),
        ] {
            assert_eq!(latest(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn an_age_is_the_sum_of_its_parts() {
        for text in ["1h30m", "1h 30m", " 1 Hour 30 mins ", "1.5H", "90min", "5399s1000ms"] {
            assert_eq!(parse_age(text).ok(), Some(5_400_000), "{text}");
        }
        assert_eq!(parse_age("1w2d").ok(), Some(9 * MS_PER_DAY));
        assert_eq!(parse_age("0").ok(), Some(0));
    }

    #[test]
    fn refuses_what_is_no_age() {
        for text in ["", "3", "d", "1h30", "1M", "1Ms", "1 month", "-1d", "1,5h", "1 000s", "1e3s", "1h-5m"] {
            assert!(parse_age(text).is_err(), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_time() {
        let dates = ["", "2026-02-31", "2024-13-01T00:00:00Z", "2024-01-01T24:00", "31/31/2026", "1.536.000"];
        for text in dates.into_iter().chain(["2024-01-01T00:00:00 noon", "2024-01-01T00:00:00.0123456789"]) {
            assert_eq!(latest(text), None, "{text}");
        }
    }
}
