//! Values as they were spelled when they were written, since programs check what they have saved.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::vfs::attr::Ino;
use crate::vfs::tree::inodes::File;
use crate::vfs::write::bases::Text;

pub type Bytes = Arc<[u8]>;

/// What a file reads at one moment.
#[derive(Clone, Default)]
pub struct Content {
    pub bytes: Bytes,
    /// For an outline, which text it is.
    pub text: Option<Text>,
}

pub struct Echo {
    pub content: Content,
    pub map: Ino,
    /// A hash of the value or the revision that it spells. It ends when that changes.
    pub spells: u128,
    pub until: Option<Instant>,
}

#[derive(Default)]
pub struct Echoes(Mutex<HashMap<File, Echo>>);

impl Echoes {
    pub fn set(&self, file: &File, echo: Option<Echo>) {
        match echo {
            Some(echo) => self.0.lock().insert(file.clone(), echo),
            None => self.0.lock().remove(file),
        };
    }

    /// The echo of a file and what it spells, unless its time is over.
    pub fn get(&self, file: &File, now: Instant) -> Option<(Content, u128)> {
        let echoes = self.0.lock();
        let echo = echoes.get(file).filter(|echo| echo.until.is_none_or(|until| now < until))?;
        Some((echo.content.clone(), echo.spells))
    }

    /// Moves the end of an echo that has one and has not reached it.
    pub fn prolong(&self, file: &File, now: Instant, until: Instant) {
        if let Some(echo) =
            self.0.lock().get_mut(file).filter(|echo| echo.until.is_some_and(|end| now < end))
        {
            echo.until = Some(until);
        }
    }

    pub fn retain(&self, keep: impl Fn(&Echo) -> bool) {
        self.0.lock().retain(|_, echo| keep(echo));
    }
}
