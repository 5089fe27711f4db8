//! The files of the page, which are inside the binary.

use super::http::Response;
use super::refusal::Status;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "address.js",
    "board.js",
    "camera.js",
    "canvas.css",
    "canvas.js",
    "card.js",
    "changes.js",
    "colours.js",
    "dom.js",
    "editor.js",
    "frame.js",
    "gestures.js",
    "icon.svg",
    "index.html",
    "keys.js",
    "layout.js",
    "library.js",
    "lines.js",
    "main.js",
    "measure.js",
    "model.js",
    "notices.js",
    "outbox.js",
    "page.css",
    "panel.js",
    "review.js",
    "search.js",
    "server.js",
    "stage.js",
    "timeline.js",
    "words.js",
    "workspace.js",
];

pub fn get(path: &str) -> Option<Response> {
    let path = if path.is_empty() { "index.html" } else { path };
    let (name, text) = FILES.iter().find(|(name, _)| *name == path)?;
    let content_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some(Response { status: Status::Ok, content_type, body: text.as_bytes().into() })
}
