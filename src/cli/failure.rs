//! How a command fails: with the cause, and the next thing to try.

use std::fmt::Display;

use super::tree::Refusal;
use crate::{library, vfs};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    Refused {
        cause: String,
        hint: String,
    },
    /// Whoever read our output has had enough, which is no fault.
    PipeClosed,
}

impl Failure {
    pub fn new(cause: impl Display, hint: impl Display) -> Self {
        Self::Refused { cause: cause.to_string(), hint: hint.to_string() }
    }
}

impl From<vfs::Error> for Failure {
    fn from(error: vfs::Error) -> Self {
        Self::new(&error, error.advice().hint)
    }
}

impl From<library::Error> for Failure {
    fn from(error: library::Error) -> Self {
        vfs::Error::from(error).into()
    }
}

pub trait Explain<T> {
    /// Says what could not be done, for an error that brings no advice of its own.
    fn explain(self, what: impl Display, hint: &str) -> Result<T>;
}

impl<T, E: Display> Explain<T> for Result<T, E> {
    fn explain(self, what: impl Display, hint: &str) -> Result<T> {
        self.map_err(|cause| Failure::new(format_args!("{what}: {cause}"), hint))
    }
}

pub trait At<T> {
    /// Puts the path that an error is about before it.
    fn at(self, path: &str) -> Result<T>;
}

impl<T, E: Into<Refusal>> At<T> for Result<T, E> {
    fn at(self, path: &str) -> Result<T> {
        self.map_err(Into::into).map_err(|Refusal { cause, hint, .. }| {
            Failure::new(format_args!("{path}: {cause}"), hint)
        })
    }
}
