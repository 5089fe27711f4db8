//! Sheets: which one each main node is on, and which of them is its central topic.

use std::collections::{HashMap, HashSet, VecDeque};

use super::XMind;
use crate::document::slots::{Dict, dict};
use crate::document::text::excerpt;
use crate::document::{Arrival, Connection, Document, Node, NodeId, Result};
use crate::formats::shared::{Item, SOURCE, Syntax, holes, json, slot};

/// The slot of a frame, or of a connection, that names its sheet.
pub const SHEET: &str = "sheet";
/// The labels of the holes in a sheet.
pub const ROOT: &str = "root";
pub const RELATIONSHIPS: &str = "relationships";
const LAYERS: &str = "arrangeableLayerOrder";
/// The height that a leaf takes, and the room between two trees.
const ROW: i64 = 44;
const GAP: i64 = 120;

pub fn is_central(frame: &Dict) -> bool {
    frame.get(SOURCE).is_some()
}

pub fn is_floating(node: &Node) -> bool {
    node.parent.is_none() && !node.frame.as_ref().is_some_and(is_central)
}

/// The sheet of a main node.
pub fn key(main: &Node) -> &str {
    main.frame.as_ref().map_or("", |frame| slot(frame, SHEET))
}

pub fn sheet_of(document: &Document, id: NodeId) -> Option<&str> {
    document.lineage(id).last().map(key)
}

/// The connections by sheet. One stays where it was read unless both ends are elsewhere, or that
/// sheet is gone.
pub fn relationships(document: &Document) -> HashMap<&str, Vec<&Connection>> {
    let sheets: HashSet<_> = centrals(document).map(|(main, _)| key(main)).collect();
    let mut found = HashMap::<_, Vec<_>>::new();
    for connection in document.stored_connections() {
        let ends = [connection.ends.start, connection.ends.end].map(|id| sheet_of(document, id));
        let own = slot(&connection.slots, SHEET);
        let stays = ends.contains(&Some(own)) || ends.contains(&None) && sheets.contains(own);
        let sheet = if stays { own } else { ends[0].or(ends[1]).unwrap_or(own) };
        found.entry(sheet).or_default().push(connection);
    }
    found
}

/// The source and the key of each sheet, with its central topic.
fn centrals(document: &Document) -> impl Iterator<Item = (&Node, &Dict)> {
    document
        .stored_mains()
        .filter_map(|main| Some((main, main.frame.as_ref().filter(|frame| is_central(frame))?)))
}

impl XMind {
    pub(super) fn new_sheet(&self, id: &str, root: &str) -> String {
        match self.0 {
            Syntax::Json => {
                format!(
                    r#"{{"id":"{id}","class":"sheet","title":"Map 1","rootTopic":{root},"theme":{{}},"topicOverlapping":"overlap"}}"#
                )
            }
            Syntax::Xml => format!(r#"<sheet id="{id}">{root}<title>Sheet 1</title></sheet>"#),
        }
    }

    pub(super) fn new_frame(&self) -> Dict {
        let id = self.new_id();
        dict![SHEET => &*id, SOURCE => &*self.new_sheet(&id, &holes::hole(ROOT))]
    }

    /// A sheet that comes along with its central topic gets a new ID.
    pub(super) fn repoint_sheet(&self, node: &mut Node, arrival: &Arrival<'_>) -> Result<()> {
        node.frame = node.frame.take().filter(|_| node.parent.is_none());
        let Some(frame) = &mut node.frame else { return Ok(()) };
        let id = self.stored(arrival.other(slot(frame, SHEET)));
        frame.set(SHEET, &*id);
        if is_central(frame) {
            self.edit(frame, |sheet| sheet.put(&["@id"], Some(&id)))
        } else {
            Ok(())
        }
    }

    /// The title of the sheet, if the node is the central topic of one of several and is called otherwise.
    pub(super) fn own_sheet_title(&self, document: &Document, node: &Node) -> Option<String> {
        let title = node.frame.as_ref().and_then(|frame| self.source(frame).get(&["title"]));
        title.filter(|title| title != node.title() && centrals(document).nth(1).is_some())
    }

    /// Has each sheet's order of layers name its central and floating topics, if those have changed.
    pub(super) fn follow_layers(&self, document: &mut Document, before: &Document) -> Result<()> {
        let tops = |document: &Document, sheet: &str| -> Vec<String> {
            let own = document.stored_mains().filter(|main| key(main) == sheet);
            own.map(|main| main.stored_id().into()).collect()
        };
        let layered = centrals(document).filter(|(main, frame)| {
            slot(frame, SOURCE).contains(LAYERS) && document.get(main.id).is_some()
        });
        let changed =
            layered.filter(|(main, _)| tops(document, key(main)) != tops(before, key(main)));
        for (id, mut frame) in
            changed.map(|(main, frame)| (main.id, frame.clone())).collect::<Vec<_>>()
        {
            let tops = tops(document, slot(&frame, SHEET));
            self.edit(&mut frame, |sheet| {
                let layers: Vec<String> = sheet.read(|sheet| {
                    let zones: HashSet<_> =
                        sheet.list(&["zones"]).filter_map(|zone| zone.attribute("id")).collect();
                    let layers = sheet.list(&[LAYERS]).filter_map(Item::text);
                    layers
                        .filter(|id| zones.contains(id) || tops.iter().any(|top| top == id))
                        .map(String::from)
                        .collect()
                })?;
                let new = tops.iter().filter(|top| !layers.contains(top));
                sheet.put_list(
                    &[LAYERS],
                    &layers.iter().chain(new).map(|id| json::quoted(id)).collect::<Vec<_>>(),
                )
            })?;
            document.set_frame(id, Some(frame))?;
        }
        Ok(())
    }

    /// Gives each main node a sheet, and each sheet one central topic, which comes first.
    ///
    /// A sheet that has lost its central topic takes a new main node for it, or else its first
    /// floating topic. Any other new main node floats on the last sheet.
    pub(super) fn assign_sheets(&self, document: &mut Document, before: &Document) -> Result<()> {
        let mains: Vec<_> =
            document.children(None).iter().filter_map(|&id| document.get(id)).collect();
        let mut frames: HashMap<NodeId, Dict> = HashMap::new();
        let mut held: HashSet<String> = HashSet::new();
        let mut hold = |id: NodeId, frame: &Dict| {
            if !frames.contains_key(&id) && held.insert(slot(frame, SHEET).into()) {
                frames.insert(id, frame.clone());
            }
        };
        let was_central =
            |main: &Node| before.get(main.id).is_some_and(|old| old.frame == main.frame);
        // After an undo, the topic that is back takes the place of the one that stood in for it.
        for is_old in [false, true] {
            let own = centrals(document)
                .filter(|(main, _)| document.get(main.id).is_some() && was_central(main) == is_old);
            own.for_each(|(main, frame)| hold(main.id, frame));
        }
        let present: HashSet<_> =
            centrals(document).filter(|_| !mains.is_empty()).map(|(main, _)| key(main)).collect();
        let known: HashSet<_> =
            centrals(before).map(|(main, _)| key(main)).chain(present.iter().copied()).collect();
        let mut homeless: VecDeque<_> =
            mains.iter().filter(|main| !known.contains(key(main))).collect();
        for (old, frame) in centrals(before).filter(|(old, _)| !present.contains(key(old))) {
            let heir =
                homeless.pop_front().or_else(|| mains.iter().find(|main| key(main) == key(old)));
            heir.into_iter().for_each(|heir| hold(heir.id, frame));
        }
        if let Some(first) = mains.first().filter(|_| frames.is_empty()) {
            frames.insert(first.id, self.new_frame());
        }

        let sheets: Vec<_> =
            mains.iter().filter_map(|main| Some(slot(frames.get(&main.id)?, SHEET))).collect();
        let ranks: HashMap<_, _> =
            sheets.iter().map(|&sheet| sheet.to_owned()).zip(0usize..).collect();
        let last = sheets.last().copied().unwrap_or_default();
        let frame_of = |main: &&Node| {
            let sheet = if ranks.contains_key(key(main)) { key(main) } else { last };
            (main.id, frames.get(&main.id).cloned().unwrap_or_else(|| dict![SHEET => sheet]))
        };
        let assigned: Vec<_> = mains.iter().map(frame_of).collect();
        assigned.into_iter().try_for_each(|(id, frame)| document.set_frame(id, Some(frame)))?;
        let place = |main: &Node| (ranks.get(key(main)).copied(), is_floating(main));
        super::finish::sort(document, before, None, place, "a floating topic apart from its sheet")
    }

    /// Puts the topics that have begun to float below all else on their sheet.
    pub(super) fn place_floating(&self, document: &mut Document, before: &Document) -> Result<()> {
        let is_new =
            |main: &Node| is_floating(main) && !before.get(main.id).is_some_and(is_floating);
        if !document.stored_mains().any(is_new) {
            return Ok(());
        }
        let [x, y] = self.names().position;
        let (mut bottoms, mut unplaced) = (HashMap::<String, i64>::new(), Vec::new());
        for main in document.stored_mains() {
            let leaves = document.walk(Some(main.id)).filter(|(_, node)| node.is_leaf()).count();
            let own = self.source(&main.slots).get(y).and_then(|y| y.parse::<f64>().ok());
            let (reach, bottom) =
                (leaves as i64 * ROW / 2, bottoms.entry(key(main).into()).or_default());
            match own.filter(|y| is_floating(main) && y.abs() < 1e9) {
                None if is_new(main) => unplaced.push((main.id, key(main).to_owned(), reach)),
                own => *bottom = (*bottom).max(own.unwrap_or_default() as i64 + reach),
            }
        }
        for (id, sheet, reach) in unplaced {
            let bottom = bottoms.entry(sheet).or_default();
            let centre = *bottom + GAP + reach;
            *bottom = centre + reach;
            self.rewrite(document, id, |topic| match self.0 {
                Syntax::Json => {
                    topic.put_item(&["position"], Some(&format!(r#"{{"x":0,"y":{centre}}}"#)))
                }
                Syntax::Xml => {
                    topic.put(x, Some("0")).and_then(|()| topic.put(y, Some(&centre.to_string())))
                }
            })?;
        }
        Ok(())
    }

    /// Refuses a new connection between two sheets, and gives each sheet a place for its own.
    pub(super) fn fit_relationships(
        &self,
        document: &mut Document,
        before: &Document,
    ) -> Result<()> {
        let spans = |document: &Document, connection: &Connection| {
            sheet_of(document, connection.ends.start) != sheet_of(document, connection.ends.end)
        };
        let is_new = |connection: &Connection| {
            !before.connection(connection.ends).is_some_and(|old| spans(before, old))
        };
        if let Some(found) =
            document.connections().into_iter().find(|c| spans(document, c) && is_new(c))
        {
            let [start, end] =
                [found.ends.start, found.ends.end].map(|id| excerpt(document.title(id), 60));
            let what = format!("a connection between two sheets, from {start:?} to {end:?}");
            return Err(document
                .capabilities()
                .refusal(what, "keep both of its ends on one sheet, or remove it"));
        }
        let in_use = relationships(document);
        let misfits = centrals(document).filter(|(main, frame)| {
            let has_hole = holes::labels(slot(frame, SOURCE)).any(|label| label == RELATIONSHIPS);
            has_hole != in_use.contains_key(key(main)) && document.get(main.id).is_some()
        });
        let misfits: Vec<_> = misfits
            .map(|(main, frame)| (main.id, frame.clone(), in_use.contains_key(key(main))))
            .collect();
        for (id, mut frame, has_any) in misfits {
            self.edit(&mut frame, |sheet| {
                let hole = has_any.then(|| holes::hole(RELATIONSHIPS));
                if has_any
                    && self.0 == Syntax::Xml
                    && sheet.read(|sheet| sheet.at(&[RELATIONSHIPS]).is_none())?
                {
                    // The app has them last.
                    let end = sheet.read(|sheet| sheet.inner_span().end)?;
                    sheet.text.insert_str(end, "<relationships/>");
                }
                sheet.put_list(&[RELATIONSHIPS], hole.as_slice())
            })?;
            document.set_frame(id, Some(frame))?;
        }
        Ok(())
    }
}
