//! Why a request fails, as the page is told.

use std::fmt::Display;

use serde::Serialize;

use super::Hints;
use super::http::Response;
use crate::views::fields;
use crate::{document, library};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    Ok = 200,
    BadRequest = 400,
    Forbidden = 403,
    NotFound = 404,
    Timeout = 408,
    Conflict = 409,
    TooLarge = 413,
    Unprocessable = 422,
}

#[derive(Serialize)]
pub struct Refusal {
    #[serde(skip)]
    pub status: Status,
    pub cause: String,
    pub hint: String,
    /// In a conflict, the value that is there now.
    pub theirs: Option<String>,
}

pub enum Failure {
    Library(library::Error),
    Refused(Refusal),
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl Refusal {
    pub fn new(status: Status, cause: impl Display) -> Self {
        Self { status, cause: cause.to_string(), hint: String::new(), theirs: None }
    }
}

impl Failure {
    pub fn explained(self, hints: Hints) -> Refusal {
        match self {
            Self::Refused(refusal) => refusal,
            Self::Library(library::Error::ReadOnly) => Refusal {
                hint: "run `mindfs open` without --read-only".into(),
                ..Refusal::new(Status::Forbidden, "this page is read-only")
            },
            Self::Library(error) => {
                Refusal { hint: hints(&error).into(), ..Refusal::new(Status::Unprocessable, error) }
            }
        }
    }
}

impl From<Refusal> for Response {
    fn from(refusal: Refusal) -> Self {
        Self::json(refusal.status, &refusal)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<library::Error> for Failure {
    fn from(error: library::Error) -> Self {
        Self::Library(error)
    }
}

impl From<document::Error> for Failure {
    fn from(error: document::Error) -> Self {
        Self::Library(error.into())
    }
}

impl From<fields::Error> for Failure {
    fn from(error: fields::Error) -> Self {
        Refusal::new(Status::Unprocessable, error).into()
    }
}
