//! CSV as spreadsheets and database clients save it.

/// As many as a spreadsheet has columns. Any further cells of a record are passed over.
const MAX_CELLS: usize = 16_384;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// The separators to try, the one that an Excel `sep=` line names being the only one.
pub fn separators(text: &str) -> &[u8] {
    match text.as_bytes() {
        [b's', b'e', b'p', b'=', named, ..] if named.is_ascii() => std::slice::from_ref(named),
        _ => &SEPARATORS,
    }
}

/// Splits off the first record. Padding around a cell is dropped; inside quotes all is kept.
/// `None` if a quote is never closed.
pub fn split_record<'a>(mut text: &'a str, separator: u8, cells: &mut Vec<String>) -> Option<&'a str> {
    cells.clear();
    let is_padding = |character: char| character.is_whitespace() && !ends_cell(character, separator);
    loop {
        let mut cell = String::new();
        text = text.trim_start_matches(is_padding);
        let mut quoted = text.strip_prefix('"');
        while let Some(inside) = quoted {
            let (part, after) = inside.split_once('"')?;
            cell.push_str(part);
            quoted = after.strip_prefix('"');
            cell.extend(quoted.map(|_| '"'));
            text = after;
        }
        let (bare, rest) = text.split_at(text.find(|next| ends_cell(next, separator)).unwrap_or(text.len()));
        if cells.len() < MAX_CELLS {
            cells.push(cell + bare.trim_end());
        }
        match rest.strip_prefix(char::from(separator)) {
            Some(next) => text = next,
            None => return Some(rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default()),
        }
    }
}

fn ends_cell(character: char, separator: u8) -> bool {
    character == char::from(separator) || character == '\n' || character == '\r'
}

/// A heading without case, spaces or punctuation: `Table Name` and `table_name` are both `tablename`.
pub fn heading(cell: &str) -> String {
    cell.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The column under the first of `names` that is among the headings.
pub fn column(headings: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| headings.iter().position(|heading| heading == name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_quoted_and_drops_padding() {
        let mut cells = Vec::new();
        let rest = split_record(" a ;\" b;\"\"c\"\"\n\" ;\r\nnext", b';', &mut cells);
        assert_eq!((cells, rest), (vec!["a".into(), " b;\"c\"\n".into(), String::new()], Some("next")));
    }

    #[test]
    fn notices_a_quote_that_never_closes() {
        assert_eq!(split_record("a,\"b\nc,d\n", b',', &mut Vec::new()), None);
    }
}
