//! Tab-separated listings.

/// One line. Backslashes, tabs and line breaks in the cells are escaped, so a cell stays a cell.
pub fn row(cells: &[&str]) -> String {
    let mut line = String::new();
    for (index, cell) in cells.iter().enumerate() {
        if index > 0 {
            line.push('\t');
        }
        for c in cell.chars() {
            match c {
                '\\' => line.push_str("\\\\"),
                '\t' => line.push_str("\\t"),
                '\n' => line.push_str("\\n"),
                '\r' => line.push_str("\\r"),
                _ if breaks_lines(c) => line.extend(c.escape_unicode()),
                _ => line.push(c),
            }
        }
    }
    line + "\n"
}

/// Whether some program would take the character for the end of a line, or a terminal act on it.
pub fn breaks_lines(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

/// "1 node", "2 nodes".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
