//! What Freeplane would run, or read as markup, if it were written as it stands.
//!
//! The rules are those of its source at 1.12.7. Each names the class that it is in.

/// `FormulaUtils`: `==` and `=>` start no formula, and neither does a lone `=`.
pub fn is_a_formula(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix('=');
    rest.is_some_and(|rest| !rest.is_empty() && !rest.starts_with(['=', '>']))
}

/// `XmlUtils`: only this very tag at the very start makes a text HTML.
pub fn is_html(text: &str) -> bool {
    text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("<html>"))
}

/// Version 1.7 also allows white space and attributes, so nothing like that is written as plain text.
pub fn looks_like_html(text: &str) -> bool {
    let name = text.trim_start().strip_prefix('<').and_then(|tag| tag.trim_start().get(..4));
    name.is_some_and(|name| name.eq_ignore_ascii_case("html"))
}

/// Whether a plugin would work on the text, even if it is stored as HTML.
///
/// `FormulaTextTransformer` strips HTML twice, so a text that starts with `<html>` may hold a formula.
/// `LatexRenderer` takes one that starts with its command.
pub fn calls_a_plugin(text: &str) -> bool {
    let after_command = text.trim_start().strip_prefix("\\latex");
    is_a_formula(text)
        || looks_like_html(text)
        || after_command.is_some_and(|rest| rest.starts_with(char::is_whitespace))
}

/// `TextController`: an apostrophe at the start of a plain text is an escape, and is not shown.
pub fn starts_with_an_escape(text: &str) -> bool {
    text.starts_with('\'')
}

/// `LinkController`: a node's own link names a node if it starts with `#`, and is dropped if it is no URI.
pub fn suits_a_node(url: &str) -> bool {
    let is_barred = |c: char| c.is_whitespace() || c.is_control() || "\"<>\\^`{|}[]".contains(c);
    let starts_with_a_byte = |rest: &str| {
        rest.get(..2).is_some_and(|byte| byte.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    !url.starts_with(['#', ':'])
        && !url.contains(is_barred)
        && url.matches('#').count() <= 1
        && url.split('%').skip(1).all(starts_with_a_byte)
}
