//! `mindfs ls`.

use serde::Serialize;

use super::failure::At;
use super::output::Format;
use super::tree::{Outcome, Tree};
use super::{Options, Result};
use crate::vfs::Kind;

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
        options.in_tree(&self.paths[0], |work| {
            let mut entries = Vec::new();
            for given in &self.paths {
                let prefix = if self.paths.len() > 1 {
                    format!("{}/", given.trim_end_matches('/'))
                } else {
                    String::new()
                };
                entries.extend(list(work.tree(), &work.path(given), given, &prefix).at(given)?);
            }
            self.format.print(&entries, |entries| {
                entries.iter().map(|entry| format!("{}\n", entry.name)).collect()
            })
        })
    }
}

fn list(tree: &dyn Tree, path: &str, given: &str, prefix: &str) -> Outcome<Vec<Entry>> {
    if tree.kind(path, true)? == Kind::File {
        return Ok(vec![Entry { name: given.into(), kind: "file", target: None }]);
    }
    let entry = |(name, kind): (String, Kind)| {
        let (kind, target) = match kind {
            Kind::Folder => ("folder", None),
            Kind::File => ("file", None),
            Kind::Link => ("link", Some(tree.read_link(&format!("{path}/{name}"))?)),
        };
        Ok(Entry { name: format!("{prefix}{name}"), kind, target })
    };
    tree.list(path)?.into_iter().map(entry).collect()
}
