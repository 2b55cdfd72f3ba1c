//! A filter as one text, for a server that takes no parameters. The server may know more SQL than lakepath.

use super::fault::{Checked, Fault};
use super::tokens::{Token, Tokens};

/// The text without its comments, and with each parameter written as a value.
pub(super) fn write(mut tokens: Tokens) -> Checked<String> {
    let mut sql = String::new();
    let mut end = tokens.at;
    let mut depth = 0;
    while tokens.token != Token::End {
        // Filters are joined in brackets, which `a) OR (b` would break out of.
        depth += i32::from(tokens.written() == "(") - i32::from(tokens.written() == ")");
        if depth < 0 {
            return Err(Fault::invalid(tokens.at, "this bracket closes nothing"));
        }
        if tokens.at > end {
            sql.push(' ');
        }
        let (values, needs_brackets) = match &tokens.token {
            Token::Parameter(value) => (std::slice::from_ref(value), false),
            Token::List(values) => (&values[..], tokens.before[0] != "("),
            _ => (&[][..], false),
        };
        if values.is_empty() {
            sql += tokens.written();
        } else {
            // The spaces keep a value from joining its neighbours: `-` and `-1` would start a comment.
            sql += if needs_brackets { " (" } else { " " };
            for (position, value) in values.iter().enumerate() {
                sql += if position == 0 { "" } else { ", " };
                value.write(&mut sql).map_err(|_| Fault::invalid(tokens.at, "this value has no SQL"))?;
            }
            sql += if needs_brackets { ") " } else { " " };
        }
        end = tokens.at + tokens.written().len();
        tokens.advance()?;
    }
    tokens.finish()?;
    Ok(sql)
}
