//! ISO 8601 dates and times, the only way JSON has to write them.

use crate::time::days_from_date;

struct Text<'a>(&'a [u8]);

impl Text<'_> {
    fn skip(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    fn digit(&mut self) -> Option<i64> {
        self.skip(b"0123456789").map(|digit| (digit - b'0').into())
    }

    fn number(&mut self, digits: usize, most: i64) -> Option<i64> {
        (0..digits)
            .try_fold(0, |number, _| Some(number * 10 + self.digit()?))
            .filter(|&number| number <= most)
    }

    fn days(&mut self) -> Option<i64> {
        let year = self.number(4, 9999)? as u32;
        let month = self.skip(b"-").and_then(|_| self.number(2, 12))? as u32;
        let day = self.skip(b"-").and_then(|_| self.number(2, 31))? as u32;
        let next_month = days_from_date(year + month / 12, month % 12 + 1, 1);
        (month > 0 && day > 0).then(|| days_from_date(year, month, day)).filter(|&days| days < next_month)
    }

    /// Seconds from midnight UTC, and nanoseconds.
    fn time(&mut self) -> Option<(i64, i64)> {
        let mut seconds = self.number(2, 23)? * 3600 + self.skip(b":").and_then(|_| self.number(2, 59))? * 60;
        let mut nanoseconds = 0;
        if self.skip(b":").is_some() {
            seconds += self.number(2, 59)?;
            if self.skip(b".").is_some() {
                nanoseconds = (1..9).fold(self.digit()?, |sum, _| sum * 10 + self.digit().unwrap_or(0));
            }
        }
        if let Some(sign @ (b'+' | b'-')) = self.skip(b"Zz+-") {
            let hours = self.number(2, 23)?;
            let minutes =
                if self.skip(b":").is_some() || !self.0.is_empty() { self.number(2, 59)? } else { 0 };
            seconds += (hours * 3600 + minutes * 60) * if sign == b'+' { -1 } else { 1 };
        }
        Some((seconds, nanoseconds))
    }
}

/// Nanoseconds since 1970. A time without an offset counts as UTC.
pub fn parse(text: &str) -> Option<i128> {
    let mut text = Text(text.as_bytes());
    let days = text.days()?;
    let (seconds, nanoseconds) = if text.skip(b"Tt ").is_some() { text.time()? } else { (0, 0) };
    text.0.is_empty().then(|| i128::from(days * 86_400 + seconds) * 1_000_000_000 + i128::from(nanoseconds))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_dates_times_fractions_and_offsets() {
        assert_eq!(parse("1970-01-02"), Some(86_400_000_000_000));
        assert_eq!(parse("1969-12-31 23:59:59.999999999"), Some(-1));
        assert_eq!(parse("2024-02-29T12:34:56.789Z"), Some(1_709_210_096_789_000_000));
        for text in ["1970-01-01T05:30+05:30", "1970-01-01T05:30:00+0530", "1969-12-31T19:00-05"] {
            assert_eq!(parse(text), Some(0), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_moment() {
        for text in
            ["2023-02-29", "2024-00-01", "2024-1-1", "2024-01-01T24:00", "2024-01-01T00:00:00.0123456789", ""]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
