//! Calendar arithmetic on milliseconds since 1970, UTC. Nothing here reads a clock.

const MS_PER_DAY: i64 = 86_400_000;
const DAYS_PER_ERA: i64 = 146_097;
/// Days from 0000-03-01 to 1970-01-01. Years that start in March put the leap day last.
const EPOCH_SHIFT: i64 = 719_468;

/// Days since 1970-01-01 of a Gregorian date in the years 0 to 10,000.
#[inline(always)]
pub fn days_from_date(year: u32, month: u32, day: u32) -> i64 {
    // One era is added, so that the first months of the year 0 need no negative year.
    let (year, months_since_march) =
        if month <= 2 { (year + 399, month + 9) } else { (year + 400, month - 3) };
    let century = year / 100;
    let days = year * 365 + year / 4 - century + century / 4 + (153 * months_since_march + 2) / 5 + day;
    i64::from(days) - 1 - DAYS_PER_ERA - EPOCH_SHIFT
}

fn date_from_days(days: i64) -> (i64, i64, i64) {
    let shifted = days + EPOCH_SHIFT;
    let day_of_era = shifted.rem_euclid(DAYS_PER_ERA);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (year_of_era * 365 + year_of_era / 4 - year_of_era / 100);
    let months_since_march = (5 * day_of_year + 2) / 153;
    let month = (months_since_march + 2) % 12 + 1;
    let year = shifted.div_euclid(DAYS_PER_ERA) * 400 + year_of_era + i64::from(month <= 2);
    (year, month, day_of_year - (153 * months_since_march + 2) / 5 + 1)
}

/// `2026-01-02T03:04:05.678Z`
pub fn rfc3339(ms: i64) -> String {
    let (year, month, day) = date_from_days(ms.div_euclid(MS_PER_DAY));
    let ms = ms.rem_euclid(MS_PER_DAY);
    let (hour, minute, second) = (ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
    // A report has a time in every row, and `format!` pads slowly.
    let mut text = String::with_capacity(24);
    let parts = [
        (year, 4, '-'),
        (month, 2, '-'),
        (day, 2, 'T'),
        (hour, 2, ':'),
        (minute, 2, ':'),
        (second, 2, '.'),
        (ms % 1000, 3, 'Z'),
    ];
    for (number, width, mark) in parts {
        match number {
            0..10_000 => {
                let number = number as u16;
                let digits = [number / 1000, number / 100 % 10, number / 10 % 10, number % 10];
                digits[4 - width..].iter().for_each(|&digit| text.push(char::from(b'0' + digit as u8)));
            }
            _ => text += &format!("{number:04}"),
        }
        text.push(mark);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_known_instants() {
        assert_eq!(rfc3339(0), "1970-01-01T00:00:00.000Z");
        assert_eq!(rfc3339(1_709_210_096_789), "2024-02-29T12:34:56.789Z");
        assert_eq!(rfc3339(-1), "1969-12-31T23:59:59.999Z");
    }

    #[test]
    fn dates_and_days_are_inverse() {
        for days in (-719_528..2_932_897).step_by(37) {
            let (year, month, day) = date_from_days(days);
            assert_eq!(days_from_date(year as u32, month as u32, day as u32), days);
        }
    }
}
