//! Decimals of up to 256 bits, to and from text. They are little-endian, in two's complement.

const NOT_A_NUMBER: &str = "only a number such as \"-12.50\" can be read as";

fn negate(number: &mut [u8]) {
    let mut carry = true;
    for byte in number {
        (*byte, carry) = (!*byte).overflowing_add(carry.into());
    }
}

/// Such as `-1250e-2`.
pub(super) fn to_text(stored: &[u8], scale: i8) -> String {
    let mut number = stored.to_vec();
    let is_negative = number.last().is_some_and(|&top| top >= 0x80);
    if is_negative {
        negate(&mut number);
    }
    let mut text = format!("e{}", -i32::from(scale));
    loop {
        let mut rest = 0;
        for byte in number.iter_mut().rev() {
            let part = rest << 8 | u32::from(*byte);
            (*byte, rest) = ((part / 10) as u8, part % 10);
        }
        text.insert(0, (b'0' + rest as u8).into());
        if number.iter().all(|&byte| byte == 0) {
            return [if is_negative { "-" } else { "" }, &text].concat();
        }
    }
}

/// Fills `number`, which is zero and wide enough for `precision`. Nothing is rounded. A refusal is the words
/// that go before the type's name.
pub(super) fn from_text(text: &str, precision: u8, scale: i8, number: &mut [u8]) -> Result<(), &'static str> {
    let text = text.trim_ascii();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let exponent: i32 = exponent.parse().map_err(|_| NOT_A_NUMBER)?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    if all.is_empty() || !all.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(NOT_A_NUMBER);
    }
    let up_to_last = all.trim_end_matches('0');
    let digits = up_to_last.trim_start_matches('0');
    // The zeros that follow `digits` once the point has moved to the column's scale.
    let zeros = whole.len() as i64 - up_to_last.len() as i64 + i64::from(exponent) + i64::from(scale);
    if digits.is_empty() {
        return Ok(());
    } else if zeros < 0 {
        return Err("round the number first: it has more decimal places than");
    } else if digits.len() as i64 + zeros > precision.into() {
        return Err("the value is out of range for");
    }
    for digit in [digits, &"0".repeat(zeros as usize)].concat().bytes() {
        let mut carry = u32::from(digit - b'0');
        for byte in number.iter_mut() {
            carry += u32::from(*byte) * 10;
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    }
    if text.starts_with('-') {
        negate(number);
    }
    Ok(())
}
