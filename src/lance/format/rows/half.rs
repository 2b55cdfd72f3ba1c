//! IEEE half-precision floats, which stable Rust lacks.

const INFINITY: u16 = 0x7c00;
const NAN: u16 = 0x7e00;
const SIGN: u16 = 0x8000;
const MIN_EXPONENT: i32 = -14;

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub fn to_double(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => fraction * power_of_two(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * power_of_two(exponent - 25),
    };
    if bits & SIGN == 0 { size } else { -size }
}

/// Rounds to the nearest, ties to even.
pub fn from_double(value: f64) -> u16 {
    if value.is_nan() {
        return NAN;
    }
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(MIN_EXPONENT, 16);
    // The leading one is counted into the exponent field, and so is a carry out of the fraction.
    let significand = (value.abs() * power_of_two(10 - exponent)).round_ties_even().min(2048.0) as u16;
    let size = ((((exponent - MIN_EXPONENT) as u16) << 10) + significand).min(INFINITY);
    if value.is_sign_negative() { size | SIGN } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_a_round_trip() {
        for bits in (0..=u16::MAX).filter(|&bits| !to_double(bits).is_nan()) {
            assert_eq!(from_double(to_double(bits)), bits);
        }
    }

    #[test]
    fn rounds_to_nearest_and_overflows_to_infinity() {
        let cases = [
            (1.0, 0x3c00),
            (0.1, 0x2e66),
            (2049.0, 0x6800),
            (65519.0, 0x7bff),
            (65520.0, INFINITY),
            (-1e-9, SIGN),
        ];
        for (value, bits) in cases {
            assert_eq!(from_double(value), bits, "{value}");
        }
    }
}
