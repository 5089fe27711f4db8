//! `mindfs ls`.

use serde::Serialize;

use super::failure::At;
use super::output::Format;
use super::{Options, Result};
use crate::vfs::{self, Kind, Paths};

/// List folders of the tree, with no mount
#[derive(clap::Args)]
pub struct Ls {
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
}

impl Ls {
    pub fn run(self, options: &Options) -> Result<()> {
        options.in_tree(&self.paths[0], |tree| {
            let mut entries = Vec::new();
            for given in &self.paths {
                let prefix = if self.paths.len() > 1 {
                    format!("{}/", given.trim_end_matches('/'))
                } else {
                    String::new()
                };
                entries.extend(list(tree.paths, &tree.path(given), given, &prefix).at(given)?);
            }
            self.format.print(&entries, |entries| {
                entries.iter().map(|entry| format!("{}\n", entry.name)).collect()
            })
        })
    }
}

fn list(paths: Paths<'_>, path: &str, given: &str, prefix: &str) -> vfs::Result<Vec<Entry>> {
    let found = match paths.resolve(path)? {
        attr if attr.kind == Kind::File => vec![(given.into(), attr)],
        _ => paths
            .list(path)?
            .into_iter()
            .map(|(name, attr)| (format!("{prefix}{name}"), attr))
            .collect(),
    };
    let entry = |(name, attr): (String, vfs::Attr)| {
        Ok(match attr.kind {
            Kind::Folder => Entry { name, kind: "folder", target: None },
            Kind::File => Entry { name, kind: "file", target: None },
            Kind::Link => Entry { name, kind: "link", target: Some(paths.0.readlink(attr.ino)?) },
        })
    };
    found.into_iter().map(entry).collect()
}
