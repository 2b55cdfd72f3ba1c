//! Dates and times as milliseconds since 1970, UTC. Nothing here reads a clock.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::{DateTimePrinter, Pieces};
use jiff::tz::Offset;

const MS_PER_DAY: i64 = 86_400_000;

/// Days since 1970-01-01 of a Gregorian date in the years 0 to 9999.
pub fn days_from_date(year: u32, month: u32, day: u32) -> i64 {
    let first = Date::new(year.min(9999) as i16, month as i8, 1).unwrap_or_default();
    since_1970(first.into()).as_hours() / 24 + i64::from(day) - 1
}

fn since_1970(time: DateTime) -> jiff::SignedDuration {
    time.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0))
}

/// `2026-01-02T03:04:05.678Z`
pub fn rfc3339(ms: i64) -> String {
    let nearest = if ms < 0 { Timestamp::MIN } else { Timestamp::MAX };
    DateTimePrinter::new()
        .precision(Some(3))
        .timestamp_to_string(&Timestamp::from_millisecond(ms).unwrap_or(nearest))
}

pub(crate) fn serialize<S: serde::Serializer>(ms: &Option<i64>, serializer: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&ms.map(rfc3339), serializer)
}

/// A moment as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Written {
    /// Since 1970. Without a zone it counts as UTC, and without a time as midnight.
    since: jiff::SignedDuration,
    pub has_time: bool,
    pub has_zone: bool,
}

impl Written {
    fn new(date: Date, time: Option<Time>, zone: Option<Offset>) -> Self {
        let local = since_1970(date.to_datetime(time.unwrap_or_default()));
        let since = local - jiff::SignedDuration::from_secs(zone.map_or(0, Offset::seconds).into());
        Self { since, has_time: time.is_some(), has_zone: zone.is_some() }
    }

    /// ISO 8601, in which a space may stand for the `T`, and `UTC` or `GMT` for the `Z`.
    pub fn iso(text: &[u8]) -> Option<Self> {
        // This also spares building an error for every key that is no date.
        if !matches!(text, [b'0'..=b'9', _, _, _, b'-', ..]) {
            return None;
        }
        let (text, is_utc) = match text {
            [rest @ .., b'U', b'T', b'C'] | [rest @ .., b'G', b'M', b'T'] => (rest.trim_ascii_end(), true),
            _ => (text, false),
        };
        let pieces = Pieces::parse(text).ok().or_else(|| {
            // `2026-01-02 03:04:05 +0100`
            let space = text.iter().rposition(|&byte| byte == b' ')?;
            Some(Pieces::parse(&[&text[..space], &text[space + 1..]].concat()).ok()?.into_owned())
        })?;
        let zone = pieces.to_numeric_offset().or(is_utc.then_some(Offset::UTC));
        Some(Self::new(pieces.date(), pieces.time(), zone))
    }

    /// Also the forms that spreadsheets save, such as `3/25/2026 2:30 PM`. Where day and month could be either
    /// way round, the later date counts: that never makes a new file look old.
    pub fn any(text: &[u8]) -> Option<Self> {
        Self::iso(text).or_else(|| {
            let text = str::from_utf8(text).ok().filter(|text| text.len() < 48)?.trim();
            if let Ok(time) = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text) {
                return Some(Self { since: time.as_duration(), has_time: true, has_zone: true });
            }
            let (date, time) = text.split_once(' ').unwrap_or((text, ""));
            let date = date.trim_end_matches(',').replace(['.', '-'], "/");
            let forms = match date.split('/').map(str::len).collect::<Vec<_>>()[..] {
                [4, _, _] => ["%Y/%m/%d"; 2],
                [_, _, 4] => ["%m/%d/%Y", "%d/%m/%Y"],
                [_, _, 2] => ["%m/%d/%y", "%d/%m/%y"],
                _ => return None,
            };
            let date = forms.iter().filter_map(|form| Date::strptime(form, &date).ok()).max()?;
            let time = time.trim().replace(['\u{202f}', '\u{a0}'], " ");
            let forms = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];
            let read = forms.iter().find_map(|form| Time::strptime(form, &time).ok());
            (read.is_some() || time.is_empty()).then(|| Self::new(date, read, None))
        })
    }

    pub fn nanoseconds(self) -> i128 {
        self.since.as_nanos()
    }

    /// `offset_ms` is how far ahead of UTC it is if it names no zone.
    pub fn ms(self, offset_ms: i64) -> i64 {
        let ms = self.since.as_secs() * 1000 + i64::from(self.since.subsec_millis());
        ms - if self.has_zone { 0 } else { offset_ms }
    }

    /// As [`Self::ms`], but a bare date stands for its last moment.
    pub fn latest_ms(self, offset_ms: i64) -> i64 {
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
        assert_eq!((days_from_date(1970, 1, 2), days_from_date(0, 1, 1)), (1, -719_528));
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
    fn refuses_what_is_no_time() {
        let dates = ["", "2026-02-31", "2024-13-01T00:00:00Z", "2024-01-01T24:00", "31/31/2026", "1.536.000"];
        for text in dates.into_iter().chain(["2024-01-01T00:00:00 noon", "2024-01-01T00:00:00.0123456789"]) {
            assert_eq!(latest(text), None, "{text}");
        }
    }
}
