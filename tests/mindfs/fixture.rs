//! Maps of every version, made and read with the plist crate alone, as another program would.
//!
//! The tests of the library and those of the command both include this file.
#![allow(dead_code, reason = "each of the two uses a part")]

use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use plist::{Dictionary, Value};

/// A grey pixel.
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU\0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01H\xaf\xa4q\0\0\0\0IEND\xaeB`\x82";
pub const BOLD: &str = r#"<span style='font: bold 15px "Georgia"; '>bold</span>"#;
pub const LINK: &str =
    r#"<a style='font: 15px "Georgia"; ' href='https://example.com/?a=1&amp;b=2'>link</a>"#;
pub const WRITABLE_VERSIONS: [i64; 5] = [5, 6, 7, 8, 9];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Folder,
    Zip,
}

pub fn dict<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Dictionary::from_iter(entries).into()
}

pub fn set(dict: &mut Value, key: &str, value: impl Into<Value>) {
    dict.as_dictionary_mut().unwrap().insert(key.into(), value.into());
}

/// The value at a path of keys and indexes, such as `canvas.tags.0.name`.
pub fn at<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, step| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.as_dictionary()?.get(step),
    })
}

pub fn title(text: &str) -> Value {
    let html = format!(
        r#"<p style='color: rgba(10, 20, 30, 1.000000); font: 20px "Georgia"; text-align: left; -cocoa-font-postscriptname: "Georgia"; '>{text}</p>"#
    );
    dict([("text", html.into()), ("maxWidth", 300.0.into()), ("allowToShrinkWidth", true.into())])
}

/// A node's ID follows from its title.
pub fn id(title: &str) -> String {
    format!(
        "{:X}",
        uuid::Uuid::from_u128(xxhash_rust::xxh3::xxh3_128(title.as_bytes())).hyphenated()
    )
}

fn stroke(width: f64) -> Value {
    dict([
        ("color", "{0.200000, 0.400000, 0.600000, 1.000000}".into()),
        ("dash", 0.into()),
        ("width", width.into()),
    ])
}

pub fn node(text: &str, [x, y]: [i32; 2], children: Vec<Value>) -> Value {
    dict([
        ("nodeID", id(text).into()),
        ("title", title(text)),
        ("subnodes", children.into()),
        ("location", format!("{{{x}, {y}}}").into()),
        ("hasFoldedSubnodes", false.into()),
        ("pathStyle", dict([("strokeStyle", stroke(5.0))])),
        (
            "shapeStyle",
            dict([
                ("shapeType", 0.into()),
                ("fillColor", "{1, 1, 1, 1}".into()),
                ("borderStrokeStyle", stroke(4.0)),
            ]),
        ),
        ("fromTheFuture", vec![Value::Data(vec![1, 2]), u64::MAX.into(), 0.5.into()].into()),
    ])
}

pub fn connection(version: i64, start: &str, end: &str, label: &str) -> Value {
    let ends = [("startNodeID", id(start).into()), ("endNodeID", id(end).into())];
    let mut connection = match version {
        ..6 => dict(ends),
        _ => {
            let layout =
                dict([("wayPoints", vec![dict([("wayPointOffset", "{1, 2}".into())])].into())]);
            dict([
                ("connectionID", id(&format!("{start}{end}")).into()),
                ("endPoints", dict(ends)),
                ("layout", layout),
            ])
        }
    };
    set(&mut connection, "arrowStyle", dict([("startArrow", 0.into()), ("endArrow", 2.into())]));
    set(&mut connection, "pathStyle", dict([("strokeStyle", stroke(2.0))]));
    set(&mut connection, "title", title(label));
    connection
}

pub fn document(version: i64, mains: Vec<Value>, connections: Vec<Value>) -> Value {
    let layout =
        |main| dict([("mainNode", main), ("layoutStyle", 2.into()), ("branchWidthType", 1.into())]);
    let (key, mut board) = match version {
        ..6 => ("mindMap", dict([("mainNodes", mains.into())])),
        _ => (
            "canvas",
            dict([("mindMaps", mains.into_iter().map(layout).collect::<Vec<_>>().into())]),
        ),
    };
    if !connections.is_empty() {
        set(&mut board, if version < 5 { "associations" } else { "crossConnections" }, connections);
    }
    dict([
        ("version", version.into()),
        ("typeOptions", 0.into()),
        (key, board),
        ("unknownKey", "kept".into()),
    ])
}

/// `Main` holds `A` (a styled note, and the children `A1` and `A2`), `B` (an open task, connected to
/// `A` as `calls`) and `C` (an image).
pub fn sample(version: i64) -> Value {
    let mut a = node(
        "A",
        [200, -100],
        vec![node("A1", [400, -130], vec![]), node("A2", [400, -60], vec![])],
    );
    let note = format!(
        r#"<p><span style='font: 15px "Georgia"; '>plain </span>{BOLD}<span style='font: 15px "Georgia"; '> and </span>{LINK}</p>"#
    );
    set(&mut a, "note", dict([("text", note.into()), ("visibleOnCanvas", false.into())]));
    let mut b = node("B", [200, 20], vec![]);
    set(&mut b, "task", dict([("state", 1.into()), ("uuids", dict([("reminder", "R".into())]))]));
    let mut c = node("C", [200, 100], vec![]);
    set(
        &mut c,
        "attachment",
        dict([("fileName", "c.png".into()), ("size", "{1, 1}".into()), ("type", 2.into())]),
    );
    document(
        version,
        vec![node("Main", [0, 0], vec![a, b, c])],
        vec![connection(version, "B", "A", "calls")],
    )
}

pub fn encode(document: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    document.to_writer_binary(&mut bytes).unwrap();
    bytes
}

pub fn write_members(path: &Path, kind: Kind, members: &[(&str, &[u8])]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    if kind == Kind::Zip {
        let mut zip = zip::ZipWriter::new(fs::File::create(path).unwrap());
        for (name, bytes) in members {
            zip.start_file(
                *name,
                zip::write::SimpleFileOptions::default().compression_level(Some(1)),
            )
            .unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap();
        return;
    }
    for (name, bytes) in members {
        fs::create_dir_all(path.join(name).parent().unwrap()).unwrap();
        fs::write(path.join(name), bytes).unwrap();
    }
}

pub fn write(path: &Path, kind: Kind, mut document: Value) {
    if kind == Kind::Zip {
        set(&mut document, "typeOptions", 2);
    }
    let contents = encode(&document);
    let members = [
        ("contents.xml", &contents[..]),
        ("resources/c.png", PNG),
        ("QuickLook/Preview.jpg", b"old"),
        ("viewState.plist", b"view"),
    ];
    write_members(path, kind, &members);
}

pub fn member(path: &Path, name: &str) -> Option<Vec<u8>> {
    if path.is_dir() {
        return fs::read(path.join(name)).ok();
    }
    let (mut zip, mut bytes) =
        (zip::ZipArchive::new(fs::File::open(path).ok()?).unwrap(), Vec::new());
    zip.by_name(name).ok()?.read_to_end(&mut bytes).unwrap();
    Some(bytes)
}

/// The names of all the files in a package or any other folder, sorted.
pub fn members(path: &Path) -> Vec<String> {
    let mut names: Vec<String> = if path.is_dir() {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap());
        let names = |entry: fs::DirEntry| match entry.file_name().into_string().unwrap() {
            name if entry.path().is_dir() => {
                members(&entry.path()).iter().map(|inner| format!("{name}/{inner}")).collect()
            }
            name => vec![name],
        };
        entries.flat_map(names).collect()
    } else {
        zip::ZipArchive::new(fs::File::open(path).unwrap())
            .unwrap()
            .file_names()
            .map(|name| name.unwrap().into())
            .collect()
    };
    names.sort();
    names
}

pub fn load(path: &Path) -> Value {
    Value::from_reader(Cursor::new(member(path, "contents.xml").unwrap())).unwrap()
}

/// Saves a folder package as the app might: to a new file, which is then renamed.
pub fn save(path: &Path, document: &Value) {
    fs::write(path.join("contents.new"), encode(document)).unwrap();
    fs::rename(path.join("contents.new"), path.join("contents.xml")).unwrap();
}

/// The text of a title or a note, with the tags taken out and the entities left in.
pub fn plain(holder: Option<&Value>) -> String {
    let html = holder
        .and_then(|holder| at(holder, "text")?.as_string())
        .unwrap_or_default()
        .replace("</p><p", "\n<p");
    html.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect()
}

/// The first node that passes a test, in document order.
pub fn find<'a>(value: &'a mut Value, wanted: &dyn Fn(&Value) -> bool) -> Option<&'a mut Value> {
    if at(value, "nodeID").is_some() && wanted(value) {
        return Some(value);
    }
    match value {
        Value::Array(items) => items.iter_mut().find_map(|item| find(item, wanted)),
        Value::Dictionary(entries) => entries.values_mut().find_map(|entry| find(entry, wanted)),
        _ => None,
    }
}

pub fn titled<'a>(document: &'a mut Value, title: &str) -> &'a mut Value {
    find(document, &|node| plain(at(node, "title")) == title)
        .unwrap_or_else(|| panic!("no node {title:?}"))
}

/// Changes one node of a folder package from outside.
pub fn edit(path: &Path, title: &str, change: impl FnOnce(&mut Value)) {
    let mut document = load(path);
    change(titled(&mut document, title));
    save(path, &document);
}

pub fn note(text: &str) -> Value {
    dict([("text", format!("<p>{text}</p>").into()), ("visibleOnCanvas", false.into())])
}

pub fn stored_note(path: &Path, title: &str) -> String {
    plain(at(titled(&mut load(path), title), "note"))
}

/// The titles on disk, as `Main(A(A1 A2) B C)`.
pub fn shape(path: &Path) -> String {
    fn shapes(nodes: &Value) -> String {
        let one = |node: &Value| {
            let node = at(node, "mainNode").unwrap_or(node);
            let (title, below) = (plain(at(node, "title")), shapes(at(node, "subnodes").unwrap()));
            if below.is_empty() { title } else { format!("{title}({below})") }
        };
        nodes.as_array().unwrap().iter().map(one).collect::<Vec<_>>().join(" ")
    }
    let document = load(path);
    shapes(at(&document, "canvas.mindMaps").or(at(&document, "mindMap.mainNodes")).unwrap())
}
