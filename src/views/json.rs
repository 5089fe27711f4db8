//! `map.json`. Its schema is in `docs/views.md`, and changes only by gaining keys.

use jiff::Timestamp;
use serde::Serialize;

use super::Scope;
use super::names::{Names, image_name};
use super::outline::arrow;
use crate::document::{Document, More, Node, NodeId, Progress, Task};

const SCHEMA: u32 = 1;

/// Tells when a node was last claimed.
pub type ClaimTimes<'a> = &'a dyn Fn(NodeId) -> Option<Timestamp>;

#[derive(Serialize)]
struct Map<'a> {
    schema: u32,
    name: &'a str,
    revision: &'a str,
    version: i64,
    nodes: Vec<Item<'a>>,
    connections: Vec<Connection<'a>>,
    tags: Vec<Tag<'a>>,
}

#[derive(Serialize)]
struct Item<'a> {
    id: String,
    full_id: &'a str,
    path: String,
    text: &'a str,
    note: &'a str,
    urls: Vec<String>,
    task: Option<&'static str>,
    progress: Option<Progress>,
    tags: Vec<&'a str>,
    due: Option<String>,
    assignees: Vec<&'a str>,
    claimed: Option<Timestamp>,
    image: Option<String>,
    more: Vec<More>,
    children: Vec<Item<'a>>,
}

#[derive(Serialize)]
struct Connection<'a> {
    start: String,
    end: String,
    start_path: String,
    end_path: String,
    label: &'a str,
    direction: &'static str,
}

#[derive(Serialize)]
struct Tag<'a> {
    name: &'a str,
    color: String,
}

pub fn render(scope: &mut Scope<'_>, name: &str, revision: &str, claims: ClaimTimes<'_>) -> String {
    let (document, branch) = (scope.document, scope.branch);
    let nodes = document
        .tops(branch)
        .into_iter()
        .filter_map(|id| {
            let path = scope.path(id);
            Some(item(scope.names, document, document.get(id)?, path, claims))
        })
        .collect();
    let touching = document.connections().into_iter();
    let touching = touching.filter(|c| {
        document.is_within(c.ends.start, branch) || document.is_within(c.ends.end, branch)
    });
    let connections = touching.map(|connection| Connection {
        start: document.short_id(connection.ends.start),
        end: document.short_id(connection.ends.end),
        start_path: scope.path(connection.ends.start),
        end_path: scope.path(connection.ends.end),
        label: connection.label(),
        direction: arrow(connection.arrows()),
    });
    let tags = document
        .tags()
        .iter()
        .map(|tag| Tag { name: tag.name(), color: tag.colour().hex() })
        .collect();
    let map = Map {
        schema: SCHEMA,
        name,
        revision,
        version: document.capabilities().version,
        nodes,
        connections: connections.collect(),
        tags,
    };
    // Strings, numbers and lists always serialise.
    serde_json::to_string_pretty(&map).unwrap_or_default() + "\n"
}

fn item<'a>(
    names: &mut Names,
    document: &'a Document,
    node: &'a Node,
    path: String,
    claims: ClaimTimes<'_>,
) -> Item<'a> {
    let prefix = if path == "." { String::new() } else { format!("{path}/") };
    let child = |&id: &NodeId| {
        let path = format!("{prefix}{}", names.name(document, id));
        Some(item(names, document, document.get(id)?, path, claims))
    };
    let children: Vec<_> = node.children().iter().filter_map(child).collect();
    let own = document.own_task(node);
    let below = children.iter().filter_map(|child| child.progress);
    let progress = below.reduce(std::ops::Add::add).or(own.map(Progress::of));
    Item {
        id: document.short_id(node.id),
        full_id: node.stored_id(),
        path,
        text: node.title(),
        note: node.note(),
        urls: node.urls(),
        task: own.or_else(|| progress?.sum()).map(Task::word),
        progress,
        tags: document.tag_names(node),
        due: document.due(node).map(|date| date.to_string()),
        assignees: document.assignees(node),
        claimed: claims(node.id).filter(|_| own == Some(Task::Doing)),
        image: node.image().map(image_name),
        more: document.more_to_show(node),
        children,
    }
}
