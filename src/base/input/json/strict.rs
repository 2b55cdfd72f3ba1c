//! A quick way through strict JSON whose values are not needed yet.

use crate::base::scan::unquoted_len;

/// The end of the object or array at `at`, and how many values it holds, itself included.
///
/// Gives up on anything unusual, such as an escape or nesting past `max_depth`. The full reader then
/// takes the same text, and finds the words for what is wrong with it.
pub(super) fn skip(text: &[u8], mut at: usize, max_depth: u32) -> Option<(usize, u32)> {
    // A bit for each open bracket, innermost lowest: set for an object.
    let (mut in_object, mut depth, mut values) = (0_u64, 0, 0);
    loop {
        if in_object & 1 == 1 {
            (next(text, &mut at)? == b'"').then_some(())?;
            at = string_end(text, at)?;
            (next(text, &mut at)? == b':').then_some(())?;
        }
        values += 1;
        match next(text, &mut at)? {
            open @ (b'{' | b'[') if depth < max_depth.min(u64::BITS) => {
                (in_object, depth) = (in_object << 1 | u64::from(open == b'{'), depth + 1);
                let first = next(text, &mut at)?;
                at -= 1;
                if !matches!(first, b'}' | b']') {
                    continue;
                }
            }
            _ if depth == 0 => return None,
            b'"' => at = string_end(text, at)?,
            _ => at += scalar_len(text.get(at - 1..)?)? - 1,
        }
        loop {
            match (next(text, &mut at)?, in_object & 1) {
                (b',', _) => break,
                (b'}', 1) | (b']', 0) if depth == 1 => return Some((at, values)),
                (b'}', 1) | (b']', 0) => (in_object, depth) = (in_object >> 1, depth - 1),
                _ => return None,
            }
        }
    }
}

/// Takes the next byte that is no space.
#[inline(always)]
fn next(text: &[u8], at: &mut usize) -> Option<u8> {
    loop {
        let byte = *text.get(*at)?;
        *at += 1;
        if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
            return Some(byte);
        }
    }
}

#[inline(always)]
fn string_end(text: &[u8], start: usize) -> Option<usize> {
    let end = start + unquoted_len(text.get(start..)?);
    (*text.get(end)? == b'"').then_some(end + 1)
}

fn scalar_len(text: &[u8]) -> Option<usize> {
    match text {
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(5),
        _ => super::number_len(text),
    }
}

#[cfg(test)]
mod tests {
    use super::super::Reader;
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Strings are scanned in blocks, so the last bytes of a text are left to the full reader.
    const PADDING: &str = "                ";

    #[test]
    fn passes_every_kind_of_value_and_heeds_the_depth() {
        let json = r#"{"a": [1.5e3, true, false, null, "é", {}, [ ]], "b": {"c": -1}}"#;
        let text = [json, PADDING].concat();
        assert_eq!(skip(text.as_bytes(), 0, 3), Some((json.len(), 11)));
        assert_eq!(skip(text.as_bytes(), 0, 2), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_it_passes_the_full_reader_reads_alike(text in r#"(\[|\{"k":)(\[|\]|\]|\}|\{\}|\{"k":|,|"s"|,"k":|1|0|true| |"|\\){0,6}[\]}]"#) {
            let text = text + PADDING;
            if let Some(passed) = skip(text.as_bytes(), 0, 128) {
                let mut reader = Reader::new(&text, 0);
                prop_assert!(reader.value().is_ok());
                prop_assert_eq!((reader.at, reader.values), passed);
                prop_assert_eq!(reader.forgiven.iter().count(), 0);
            }
        }
    }
}
