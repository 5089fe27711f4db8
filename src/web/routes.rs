//! What each address answers. All that reads is a GET, and all that changes is a POST of JSON.

use std::collections::HashMap;
use std::net::TcpStream;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::edits::{self, Wish};
use super::http::{Request, Response};
use super::refusal::{Refusal, Result, Status};
use super::{Site, assets, catalogue, comparing, stream};
use crate::library::drafts::{Part, Preferred};
use crate::library::{Author, Library, Reach, Seq, Span};
use crate::views::canvas::Id;
use crate::views::queue::{self, Queue};

/// The parameters of a GET.
struct Query(HashMap<String, String>);

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    Edit {
        map: String,
        wish: Wish,
    },
    Create {
        title: String,
        extension: String,
    },
    /// The person's own last change.
    Undo {
        map: String,
    },
    /// The undo that made this version.
    Redo {
        map: String,
        version: Seq,
    },
    UndoRevision {
        map: String,
        revision: String,
    },
    UndoAuthor {
        map: String,
        author: Author,
        since: Timestamp,
    },
    /// With no branches, it is all of the draft.
    Accept {
        draft: Author,
        seen: String,
        branches: Vec<(String, Id)>,
        prefer: Option<Preferred>,
    },
    Settle {
        draft: Author,
        map: String,
        node: Id,
        prefer: Preferred,
    },
    Discard {
        draft: Author,
    },
    Restore {
        draft: Author,
    },
}

fn done(value: &impl serde::Serialize) -> Result<Option<Response>> {
    Ok(Some(Response::json(Status::Ok, value)))
}

pub fn answer(site: &Site, request: Request, socket: &TcpStream) -> Option<Response> {
    let route = || {
        let target = site.guard.admit(&request)?.to_owned();
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let is_json =
            request.header("content-type").is_some_and(|own| own.starts_with("application/json"));
        match (&*request.method, path) {
            ("GET", _) => get(
                site,
                path,
                &Query(form_urlencoded::parse(query.as_bytes()).into_owned().collect()),
                socket,
            ),
            ("POST", "act") if is_json => {
                let action = serde_json::from_slice(&request.body(socket)?);
                let outcome = act(
                    &site.library,
                    action.map_err(|error| Refusal::new(Status::BadRequest, error))?,
                );
                site.edited.ring();
                outcome
            }
            _ => Err(Refusal::new(
                Status::BadRequest,
                "only a GET, or a POST of JSON to act, is answered",
            )
            .into()),
        }
    };
    route().unwrap_or_else(|failure| Some(failure.explained(site.hints).into()))
}

impl Query {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The draft that it names, or else the library itself.
    fn library(&self, site: &Site) -> Result<Library> {
        Ok(match self.get("draft") {
            "" => site.library.clone(),
            name => site.library.in_draft(Author::new(name)?),
        })
    }
}

fn get(site: &Site, path: &str, query: &Query, socket: &TcpStream) -> Result<Option<Response>> {
    let (library, name) = (&query.library(site)?, query.get("map"));
    let map = || catalogue::map(library, name);
    match path {
        "library" => done(&catalogue::list(library)?),
        "search" => done(&catalogue::search(library, query.get("words"))?),
        // A stream ends only when its page has gone.
        "events" if name.is_empty() => {
            Ok(stream::follow_library(site, library, socket).ok().and(None))
        }
        "events" => Ok(stream::follow_map(site, &map()?, socket).ok().and(None)),
        "exists" => done(&map()?.exists()),
        "board" => {
            let snapshot = map()?.snapshot(catalogue::LOAD)?;
            let ids = |queue| {
                queue::in_order(&snapshot.document, queue, library.clock().minute()).map(Id)
            };
            done(
                &[Queue::Ready, Queue::Doing, Queue::Blocked]
                    .map(|queue| ids(queue).collect::<Vec<_>>()),
            )
        }
        "log" => {
            let most = query.get("most").parse().unwrap_or(100);
            done(&map()?.log(name, None, Span { since: Timestamp::MIN, most, by: None })?)
        }
        "version" => done(&comparing::version(&*map()?, query.get("revision"), query.get("time"))?),
        "draft" if name.is_empty() => done(&comparing::overview(library)?),
        "draft" => done(&comparing::draft_map(library, name)?),
        "image" => image(site, library, query).map(Some),
        _ => Ok(Some(
            assets::get(path)
                .ok_or_else(|| Refusal::new(Status::NotFound, "there is no such file"))?,
        )),
    }
}

/// A removed node's image is in the real map, or in a version before.
fn image(site: &Site, library: &Library, query: &Query) -> Result<Response> {
    let (map, name) = (catalogue::map(library, query.get("map"))?, query.get("name"));
    let body = match query.get("revision") {
        "" => map.image(name).or_else(|_| site.library.map(&map.path()).image(name))?,
        revision => {
            map.past_image(&map.find_change(revision)?, name).or_else(|_| map.image(name))?
        }
    };
    let content_type =
        crate::document::image::media_type(&body).unwrap_or("application/octet-stream");
    Ok(Response { status: Status::Ok, content_type, body })
}

fn act(library: &Library, action: Action) -> Result<Option<Response>> {
    library.policy().check_may_write()?;
    let undo = |name: &str, reach, by: Option<&Author>| {
        let entry = catalogue::map(library, name)?.undo(None, reach, by)?;
        done(
            &json!({ "version": entry.as_ref().map(|entry| entry.seq), "summary": entry.map(|entry| entry.summary) }),
        )
    };
    match action {
        Action::Edit { map, wish } => done(&edits::apply(&*catalogue::map(library, &map)?, &wish)?),
        Action::Create { title, extension } => {
            done(&catalogue::create(library, &title, &extension)?)
        }
        Action::Undo { map } => undo(&map, Reach::Change, library.author()),
        Action::Redo { map, version } => undo(&map, Reach::Version(version), None),
        Action::UndoRevision { map, revision } => {
            let revision = catalogue::map(library, &map)?.find_entry(&revision)?.revision();
            undo(&map, Reach::Revision(revision), None)
        }
        Action::UndoAuthor { map, author, since } => undo(&map, Reach::Since(since), Some(&author)),
        Action::Accept { draft, seen, branches, prefer } => {
            let draft = library.in_draft(draft);
            let part = |(map, Id(top)): &(String, Id)| {
                Ok(Part::new(catalogue::path_of(&draft, map)?, Some(*top)))
            };
            let parts = branches.iter().map(part).collect::<Result<Vec<_>>>()?;
            let review = draft.holding(|| match comparing::overview(&draft)?.seen == seen {
                true => Result::<_>::Ok(draft.accept(&parts, prefer)?),
                false => Err(Refusal::new(
                    Status::Conflict,
                    "the draft has changed since you looked, so nothing was accepted",
                )
                .into()),
            })??;
            match review.conflicts.first().filter(|_| prefer.is_none()) {
                Some(first) => Err(Refusal::new(
                    Status::Conflict,
                    format_args!("nothing was accepted, since {}", first.conflict),
                )
                .into()),
                None => done(&()),
            }
        }
        Action::Settle { draft, map, node: Id(node), prefer } => {
            done(&catalogue::map(&library.in_draft(draft), &map)?.settle_conflict(node, prefer)?)
        }
        Action::Discard { draft } => done(&library.in_draft(draft).discard()?),
        Action::Restore { draft } => {
            done(&library.in_draft(draft.clone()).bring_back_draft(&draft)?)
        }
    }
}
