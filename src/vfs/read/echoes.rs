//! Values as they were spelled when they were written, since programs check what they have saved.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::library::outlines::Text;
use crate::vfs::attr::Ino;
use crate::vfs::tree::inodes::File;

pub type Bytes = Arc<[u8]>;

/// What a file reads at one moment.
#[derive(Clone, Default)]
pub struct Content {
    pub bytes: Bytes,
    /// For an outline, which text it is.
    pub text: Option<Text>,
}

/// How a file was saved.
pub enum Spelling {
    Value(Bytes),
    Outline {
        /// It has the size that was saved, until someone reads the file.
        shown: Content,
        /// What a reader gets. Without it, that is the outline as mindfs writes it.
        read_back: Option<Content>,
    },
}

pub struct Echo {
    pub spelling: Spelling,
    pub map: Ino,
    /// A hash of the value or the revision that it spells. It ends when that changes.
    pub spells: u128,
    /// When it ends. That of an outline ends with the first reading after this time.
    pub until: Option<Instant>,
}

#[derive(Default)]
pub struct Echoes(Mutex<HashMap<File, Echo>>);

impl Echo {
    fn is_recent(&self, now: Instant) -> bool {
        self.until.is_none_or(|until| now < until)
    }

    fn holds(&self, now: Instant) -> bool {
        self.is_recent(now) || matches!(self.spelling, Spelling::Outline { .. })
    }
}

impl Echoes {
    pub fn set(&self, file: &File, echo: Option<Echo>) {
        match echo {
            Some(echo) => self.0.lock().insert(file.clone(), echo),
            None => self.0.lock().remove(file),
        };
    }

    /// What a file shows and what that spells, unless its time is over.
    pub fn get(&self, file: &File, now: Instant) -> Option<(Content, u128)> {
        let echoes = self.0.lock();
        let echo = echoes.get(file).filter(|echo| echo.holds(now))?;
        let content = match &echo.spelling {
            Spelling::Value(bytes) => Content { bytes: bytes.clone(), text: None },
            Spelling::Outline { shown, .. } => shown.clone(),
        };
        Some((content, echo.spells))
    }

    /// Whether the file was saved a moment ago.
    pub fn is_recent(&self, file: &File, now: Instant) -> bool {
        self.0.lock().get(file).is_some_and(|echo| echo.is_recent(now))
    }

    /// Notes that a file is about to be read, and has an outline show what it will read.
    pub fn begin_reading(&self, file: &File, now: Instant) {
        let mut echoes = self.0.lock();
        let Some(echo) = echoes.get_mut(file) else { return };
        let is_recent = echo.is_recent(now);
        match &mut echo.spelling {
            Spelling::Value(_) => {}
            Spelling::Outline { shown, read_back: Some(text) } if is_recent => {
                *shown = text.clone()
            }
            Spelling::Outline { .. } => drop(echoes.remove(file)),
        }
    }

    /// Moves the end of an echo that has one and has not reached it.
    pub fn prolong(&self, file: &File, now: Instant, until: Instant) {
        if let Some(echo) =
            self.0.lock().get_mut(file).filter(|echo| echo.until.is_some_and(|end| now < end))
        {
            echo.until = Some(until);
        }
    }

    /// Drops those that are over, and those of maps that are no longer shown.
    pub fn tidy(&self, now: Instant, is_shown: impl Fn(Ino) -> bool) {
        self.0.lock().retain(|_, echo| {
            let is_recent = echo.is_recent(now);
            if let Spelling::Outline { read_back, .. } = &mut echo.spelling {
                read_back.take_if(|_| !is_recent);
            }
            echo.holds(now) && is_shown(echo.map)
        });
    }
}
