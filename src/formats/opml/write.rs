//! Writing a new file, in the dialect that MindNode and OmniOutliner share.

use crate::document::{Document, Node, Result, Task};
use crate::formats::shared::{plain, slot, within_limit, xml};

pub fn encode(document: &Document) -> Result<Vec<u8>> {
    let title = xml::escape(document.children(None).first().map_or("", |&id| document.title(id)))?;
    let mut out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<opml version=\"2.0\">\n".to_owned();
    out += &format!("  <head>\n    <title>{title}</title>\n  </head>\n  <body>\n");
    for main in document.children(None).iter().filter_map(|&id| document.get(id)) {
        write(&mut out, document, main, 2)?;
    }
    within_limit((out + "  </body>\n</opml>\n").into_bytes())
}

fn write(out: &mut String, document: &Document, node: &Node, depth: usize) -> Result<()> {
    let status = match slot(&node.slots, plain::TASK) {
        "" => "",
        word if word == Task::Done.word() => "checked",
        _ => "unchecked",
    };
    let (url, tags) = (slot(&node.slots, plain::URL), document.tag_names(node).join(","));
    let kind = if url.is_empty() { "" } else { "link" };
    let others = [
        ("_note", node.note()),
        ("_status", status),
        ("category", &tags),
        ("type", kind),
        ("url", url),
    ];
    let others = others.into_iter().filter(|(_, value)| !value.is_empty());
    let attributes: Vec<_> = [("text", node.title())].into_iter().chain(others).collect();
    let (element, indent) = (xml::element("outline", &attributes)?, "  ".repeat(depth));
    if node.is_leaf() {
        out.extend([&indent, &element, "\n"]);
        return Ok(());
    }
    out.extend([&indent, element.trim_end_matches("/>"), ">\n"]);
    for child in node.children().iter().filter_map(|&id| document.get(id)) {
        write(out, document, child, depth + 1)?;
    }
    out.extend([&indent, "</outline>\n"]);
    Ok(())
}
