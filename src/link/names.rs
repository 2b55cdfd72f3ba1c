//! Tells the names of tables from anything else that was pasted among them.

/// The lines that are plainly `namespace.table`.
pub(super) fn table_names(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| is_table_name(line)).collect();
    lines.join("\n")
}

fn is_table_name(line: &str) -> bool {
    let is_plain = |part: &str| (1..=64).contains(&part.chars().count()) && part.chars().all(belongs_in_name);
    let is_token = line.starts_with("eyJ");
    !is_token && (2..=7).contains(&line.split('.').count()) && line.split('.').all(is_plain)
}

fn belongs_in_name(character: char) -> bool {
    let is_mark =
        matches!(character, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{109f}' | '\u{3099}' | '\u{309a}');
    let is_symbol = matches!(character, '\u{20a0}'..='\u{2bff}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}');
    character.is_alphanumeric() || is_mark || is_symbol || " _%&'()-+<>^|~£¥°©®×".contains(character)
}
