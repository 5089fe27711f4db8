//! `.mindfs/errors`: an errno cannot say why, or what to do instead.

use std::collections::VecDeque;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::views::table::row;

/// Whoever meets a refusal may have started inside a map, and never have seen the guide.
pub const GUIDE_POINTER: &str = " (guide: .mindfs/README.md)";
const SHOWN: usize = 50;
/// Enough that a storm of refusals in one folder leaves those of another to be read.
const KEPT: usize = 1000;

pub struct Line {
    /// From the root of the tree.
    pub path: String,
    pub time: Timestamp,
    pub cause: String,
    pub hint: String,
}

#[derive(Default)]
pub struct ErrorLog(Mutex<VecDeque<Line>>);

impl ErrorLog {
    pub fn push(&self, line: Line) {
        log::info!("{}: {}", line.path, line.cause);
        let mut lines = self.0.lock();
        let excess = (lines.len() + 1).saturating_sub(KEPT);
        lines.drain(..excess);
        lines.push_back(line);
    }

    /// For a state of affairs, which would otherwise be reported at every look.
    pub fn push_once(&self, line: Line) {
        if !self.0.lock().iter().any(|known| known.path == line.path && known.cause == line.cause) {
            self.push(line);
        }
    }

    /// The latest lines at or below a folder, oldest first, after those that are `standing`.
    pub fn render(&self, folder: &str, standing: &[Line]) -> String {
        let line = |Line { path, time, cause, hint }: &Line| {
            let relative = match (path == folder, folder) {
                (true, _) => ".",
                (_, "") => path,
                _ => path.strip_prefix(folder)?.strip_prefix('/')?,
            };
            Some(row(&[relative, &format!("{time:.0}"), cause, &[hint, GUIDE_POINTER].concat()]))
        };
        let lines: Vec<_> = self.0.lock().iter().rev().filter_map(line).take(SHOWN).collect();
        standing.iter().filter_map(line).chain(lines.into_iter().rev()).collect()
    }
}
