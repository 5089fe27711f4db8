//! What may stand around Markdown, or in its place: a fence, front matter, or XML.

use crate::views::inline::Fence;
use crate::views::outline::{Error, ambiguous};

/// The elements that Markdown is commonly opened with.
const HTML: [&str; 24] = [
    "a", "b", "br", "center", "code", "details", "div", "em", "h1", "h2", "h3", "h4", "hr", "i",
    "img", "kbd", "p", "picture", "pre", "span", "strong", "sub", "sup", "table",
];

fn first_text(lines: &[&str]) -> Option<usize> {
    lines.iter().position(|line| !line.trim().is_empty())
}

/// Blanks a fence around the whole text, in which chat programs hand out an outline.
pub fn unfence(lines: &mut [&str]) {
    let Some(first) = first_text(lines) else { return };
    let language = lines[first].trim().trim_start_matches(['`', '~']);
    let is_a_name = language.bytes().all(|byte| byte.is_ascii_alphabetic());
    let Some(fence) = Fence::opened_by(lines[first]).filter(|_| is_a_name) else { return };
    let last = lines.iter().rposition(|line| !line.trim().is_empty()).unwrap_or(first);
    let is_markdown = ["markdown", "md"].contains(&language);
    if is_markdown || !lines.iter().take(last).skip(first + 1).any(|line| fence.is_closed_by(line))
    {
        lines[first] = "";
        if fence.is_closed_by(lines[last]) {
            lines[last] = "";
        }
    }
}

/// Blanks the front matter, and gives its line and its text.
pub fn take_front_matter(lines: &mut [&str]) -> Option<(usize, String)> {
    let first = first_text(lines)?;
    let (ends, separator): (&[&str], _) = match lines[first].trim_end() {
        "---" => (&["---", "..."], ':'),
        "+++" => (&["+++"], '='),
        _ => return None,
    };
    let end =
        first + 1 + lines[first + 1..].iter().position(|line| ends.contains(&line.trim_end()))?;
    let inside = &lines[first + 1..end];
    // Between two rules there may just as well be a slide.
    let key = inside.iter().find(|line| !line.starts_with('#'))?.split_once(separator)?.0;
    let text = inside.join("\n");
    (!key.starts_with(['-', '*', ' '])).then(|| lines[first..=end].fill(""))?;
    Some((first + 1, text))
}

pub fn check_not_xml(lines: &[&str]) -> Result<(), Error> {
    let Some(first) = first_text(lines) else { return Ok(()) };
    let Some(tag) = lines[first].trim_start().strip_prefix('<') else { return Ok(()) };
    let name = tag.split([' ', '\t', '>', '/']).next().unwrap_or_default();
    let last =
        lines.iter().map(|line| line.trim_end()).rfind(|line| !line.is_empty()).unwrap_or_default();
    let is_root = !HTML.contains(&&*name.to_ascii_lowercase())
        && (last.ends_with(&format!("</{name}>"))
            || tag.contains(" xmlns")
            || name == "map" && tag.contains(" version="));
    if is_root || ["?xml", "!doctype", "opml", "html"].contains(&&*name.to_ascii_lowercase()) {
        return ambiguous(
            first + 1,
            "this is XML or HTML, not Markdown; convert it first, or put a map's own file into the library",
        );
    }
    Ok(())
}
