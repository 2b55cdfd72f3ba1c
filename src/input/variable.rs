//! Placeholders that a shell or a template fills in later.

/// The length of the `${VAR}`, `$VAR`, `$(command)` or `{{ value }}` that starts the text.
pub(super) fn variable_len(text: &[u8]) -> Option<usize> {
    // Compose files double the dollar to leave a variable to the shell.
    let dollars = text.iter().take(2).take_while(|&&byte| byte == b'$').count();
    let len = match (dollars, &text[dollars..]) {
        (0, rest @ [b'{', b'{', ..]) | (1.., rest @ [b'{', ..]) => bracketed_len(rest, b'{', b'}')?,
        (1.., rest @ [b'(', ..]) => bracketed_len(rest, b'(', b')')?,
        (1.., [b'e', b'n', b'v', b':', name @ ..]) => 4 + name_len(name),
        (1.., rest) => name_len(rest),
        _ => 0,
    };
    (len > 0).then_some(dollars + len)
}

pub(super) fn name_len(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()
}

fn bracketed_len(text: &[u8], open: u8, close: u8) -> Option<usize> {
    const LONGEST: usize = 256;
    let mut depth = 0;
    let last = text.iter().take(LONGEST).take_while(|&&byte| byte != b'\n').position(|&byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })?;
    Some(last + 1)
}
