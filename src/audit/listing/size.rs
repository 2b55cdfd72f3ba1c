//! Sizes in bytes, as tools and spreadsheets write them.

/// Fifteen digits reach far past any object, and stay exact in JavaScript.
pub(super) const MAX_SIZE: i64 = 999_999_999_999_999;

/// Plain digits, up to [`MAX_SIZE`].
#[inline(always)]
pub(super) fn parse_size(digits: &[u8]) -> Option<u64> {
    if !matches!(digits.len(), 1..=15) {
        return None;
    }
    let mut size = 0;
    for &digit in digits {
        let value = digit.wrapping_sub(b'0');
        if value > 9 {
            return None;
        }
        size = size * 10 + u64::from(value);
    }
    Some(size)
}

/// Also `1536.0`, `1,536`, `1.536`, `1 536` and `1.536E+03`. A size is whole, so three digits after
/// a point are thousands.
pub(super) fn parse_formatted_size(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    if let Some((mantissa, exponent)) = text.split_once(['E', 'e']) {
        let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let exponent =
            parse_size(exponent.strip_prefix('+').unwrap_or(exponent).as_bytes()).filter(|&it| it < 15)?;
        let zeros = std::iter::repeat(b'0');
        let digits: Vec<u8> =
            whole.bytes().chain(fraction.bytes().chain(zeros).take(exponent as usize)).collect();
        return parse_size(&digits).filter(|_| !whole.is_empty());
    }
    let text = [".0", ",0", ".00", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    let mut digits = Vec::new();
    for (position, group) in text.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).enumerate() {
        let is_thousands = group.len() == 3 && !digits.is_empty() && (position > 1 || digits.len() <= 3);
        if position > 0 && !is_thousands {
            return None;
        }
        digits.extend_from_slice(group.as_bytes());
    }
    parse_size(&digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_digits_of_every_length_and_nothing_else() {
        for text in
            (0..=16).flat_map(|count| ["9081726354455463", "9999999999999999"].map(|all| &all[..count]))
        {
            assert_eq!(parse_size(text.as_bytes()), text.parse().ok().filter(|_| text.len() < 16), "{text}");
            for (place, byte) in (0..text.len()).flat_map(|place| b"/: \0\xb5".map(|byte| (place, byte))) {
                let mut spoilt = text.as_bytes().to_vec();
                spoilt[place] = byte;
                assert_eq!(parse_size(&spoilt), None, "{spoilt:?}");
            }
        }
    }

    #[test]
    fn reads_whole_numbers_however_they_are_formatted() {
        for text in ["1536000", "1536000.0", "1,536,000.00", "1.536.000", "1\u{a0}536\u{a0}000", "1.536E+06"]
        {
            assert_eq!(parse_formatted_size(text.as_bytes()), Some(1_536_000), "{text}");
        }
        for text in ["", "1.5", "1536.000", "-1", "N/A", "e5", "1e99", "1234567890123456"] {
            assert_eq!(parse_formatted_size(text.as_bytes()), None, "{text}");
        }
    }
}
