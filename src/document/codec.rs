//! Between the bytes of `contents.xml` and a [`Document`].

use std::collections::HashMap;
use std::sync::Arc;

use plist::stream::{BinaryWriter, Writer};

use super::value::{Dict, Value};
use super::{Connection, Document, Error, Node, NodeId, Parent, Result, Tag, Version, limits};

/// The `typeOptions` of a zip. A folder has 0, 4 or none.
const ZIPPED: i64 = 2;

impl Document {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let Value::Dict(mut shell) = Value::parse(bytes)? else {
            return Err(Error::damaged("its top level is not a dictionary"));
        };
        let version = shell.get("version").and_then(Value::as_int).map(Version);
        let version =
            version.ok_or_else(|| Error::damaged("it has no whole number as its version"))?;
        let board = shell
            .dict(version.board_key())
            .filter(|board| board.get(version.mains_key()).is_some());
        let mut board = match board {
            _ if version < Version(4) => return Err(Error::UnknownVersion(version.0)),
            None if version > Version::NEWEST => return Err(Error::UnknownVersion(version.0)),
            None => return Err(Error::damaged(format!("it has no {}", version.mains_key()))),
            Some(board) => board.clone(),
        };
        let mains = take_list(&mut board, version.mains_key())?;
        let connections = take_list(&mut board, version.connections_key())?;
        let tags = take_list(&mut board, "tags")?;
        board.remove(version.mains_key());
        shell.set(version.board_key(), board);

        let mut document = Self::empty(version, shell);
        let mut repeats = HashMap::new();
        for main in mains {
            let (main, layout) =
                if version.has_canvas() { split_layout(main)? } else { (main, None) };
            let id = document.adopt(main, None, 1, &mut repeats)?;
            document.node_mut(id)?.layout = layout;
            document.roots.push(id);
        }
        for keys in connections {
            Arc::make_mut(&mut document.connections).push(Connection::new(keys)?);
        }
        for keys in tags {
            Arc::make_mut(&mut document.tags).push(Tag::new(keys)?);
        }
        if let [only] = document.roots[..]
            && document.node(only)?.is_blank()
        {
            document.roots.clear();
            document.blank = document.nodes.remove(&only);
        }
        Ok(document)
    }

    pub(super) fn empty(version: Version, shell: Dict) -> Self {
        let (nodes, roots, blank, connections, tags) = Default::default();
        Self { version, shell, nodes, roots, blank, connections, tags }
    }

    fn adopt(
        &mut self,
        mut keys: Dict,
        parent: Parent,
        level: usize,
        repeats: &mut HashMap<NodeId, u64>,
    ) -> Result<NodeId> {
        if level > limits::LEVELS {
            return Err(Error::TooDeep);
        }
        let subnodes = take_list(&mut keys, "subnodes")?;
        keys.remove("subnodes");
        check_types(&keys)?;
        let stored = keys
            .text("nodeID")
            .ok_or_else(|| Error::damaged("a node has no string as its nodeID"))?;
        let first = NodeId::derive(stored, 0);
        let mut id = first;
        while self.get(id).is_some() {
            let repeat = repeats.entry(first).or_default();
            *repeat += 1;
            id = NodeId::derive(stored, *repeat);
        }
        let mut node = Node::new(id, parent, keys)?;
        node.repeats_an_id = id != first;
        self.nodes.insert(node);
        let children =
            subnodes.into_iter().map(|child| self.adopt(child, Some(id), level + 1, repeats));
        self.node_mut(id)?.children = children.collect::<Result<_>>()?;
        Ok(id)
    }

    /// The binary plist. It is refused if it could not be read back.
    pub fn encode(&self) -> Result<Vec<u8>> {
        /// A plist this small cannot be near a limit, however much it shares.
        const SURELY_WITHIN_LIMITS: usize = limits::PLIST_BYTES / 64;
        let mut bytes = Vec::with_capacity(self.nodes.len() * 800);
        self.write(&mut BinaryWriter::new(&mut bytes)).map_err(Error::damaged)?;
        let text = self.nodes.values().map(|node| node.title().len() + node.note().len());
        if bytes.len() > SURELY_WITHIN_LIMITS || text.sum::<usize>() > SURELY_WITHIN_LIMITS {
            super::census::check(&bytes)?;
        }
        Ok(bytes)
    }

    /// The same map for the other kind of package, or for the same kind.
    pub fn for_container(mut self, zipped: bool) -> Self {
        if zipped != (self.shell.get("typeOptions") == Some(&ZIPPED.into())) {
            self.shell.set("typeOptions", if zipped { ZIPPED } else { 0 });
        }
        self
    }

    fn write(&self, out: &mut impl Writer) -> Result<(), plist::Error> {
        let mut shell = self.shell.clone();
        let mut board = shell.dict(self.version.board_key()).cloned().unwrap_or_default();
        shell.remove(self.version.board_key());
        let connections = self.connections.in_order().into_iter().map(|c| c.keys.clone().into());
        let tags = self.tags.all().iter().map(|tag| tag.keys.clone().into());
        let lists: [(_, Vec<Value>); 2] =
            [(self.version.connections_key(), connections.collect()), ("tags", tags.collect())];
        for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            board.set(key, list);
        }

        open(out, &shell, self.version.board_key())?;
        open(out, &board, self.version.mains_key())?;
        out.write_start_array(None)?;
        let blank = self.blank.as_deref().filter(|_| self.roots.is_empty());
        for main in self.roots.iter().filter_map(|&id| self.get(id)).chain(blank) {
            if let Some(layout) = &main.layout {
                open(out, layout, "mainNode")?;
                self.write_node(main, out)?;
                out.write_end_collection()?;
            } else {
                self.write_node(main, out)?;
            }
        }
        (0..3).try_for_each(|_| out.write_end_collection())
    }

    fn write_node(&self, node: &Node, out: &mut impl Writer) -> Result<(), plist::Error> {
        open(out, &node.keys, "subnodes")?;
        out.write_start_array(None)?;
        for child in node.children.iter().filter_map(|&id| self.get(id)) {
            self.write_node(child, out)?;
        }
        out.write_end_collection()?;
        out.write_end_collection()
    }
}

/// Starts a dictionary with `entries` and one more key, whose value and the end are the caller's.
fn open(out: &mut impl Writer, entries: &Dict, key: &str) -> Result<(), plist::Error> {
    out.write_start_dictionary(None)?;
    entries.write_entries(out)?;
    out.write_string(key.into())
}

/// Takes a list of dictionaries out. An empty list stays, so that it is written back as it was.
fn take_list(keys: &mut Dict, key: &str) -> Result<Vec<Dict>> {
    let Some(value) = keys.get(key) else { return Ok(Vec::new()) };
    let dicts =
        value.as_list().and_then(|list| list.iter().map(|item| item.as_dict().cloned()).collect());
    let dicts: Vec<_> =
        dicts.ok_or_else(|| Error::damaged(format!("{key} is not a list of dictionaries")))?;
    if !dicts.is_empty() {
        keys.remove(key);
    }
    Ok(dicts)
}

fn split_layout(mut layout: Dict) -> Result<(Dict, Option<Dict>)> {
    match layout.remove("mainNode") {
        Some(Value::Dict(main)) => Ok((main, Some(layout))),
        _ => Err(Error::damaged("an entry of mindMaps has no dictionary as its mainNode")),
    }
}

/// An edit would replace a value of the wrong type unseen, so a map that has one is not opened.
fn check_types(keys: &Dict) -> Result<()> {
    for key in ["title", "note", "task", "attachment"] {
        if keys.get(key).is_some_and(|value| value.as_dict().is_none()) {
            return Err(Error::damaged(format!("the {key} of a node is not a dictionary")));
        }
    }
    let is_id_list = |tags: &Value| {
        tags.as_list().is_some_and(|ids| ids.iter().all(|id| id.as_text().is_some()))
    };
    if !keys.get("tags").is_none_or(is_id_list) {
        return Err(Error::damaged("the tags of a node are not a list of IDs"));
    }
    match keys.at(&["attachment", "fileName"]).map(Value::as_text) {
        Some(None) => Err(Error::damaged("the name of an attachment is not a string")),
        Some(Some(name)) if name.contains(['/', '\0']) || name == ".." || name == "." => {
            Err(Error::damaged(format!("the attachment {name:?} points outside the package")))
        }
        _ => Ok(()),
    }
}
