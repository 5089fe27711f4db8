//! Server-sent events, which keep a page up to date for as long as it listens.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde::Serialize;

use super::catalogue::LOAD;
use super::refusal::{Failure, Status};
use super::{Site, http};
use crate::document::NodeId;
use crate::library::{self, Library, Map, Snapshot};
use crate::views::canvas::{Blockers, Id, Scene, Update};

/// How often a map that a page shows is looked at. A look is one system call.
const LOOK: Duration = Duration::from_millis(80);
/// The same for the whole library, unless that takes long.
const SURVEY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Bell(Mutex<()>, Condvar);

/// A version that the page has been sent.
pub struct Shown {
    pub snapshot: Arc<Snapshot>,
    blockers: Blockers,
}

#[derive(Serialize)]
struct News {
    #[serde(flatten)]
    update: Update,
    /// Why the map cannot be edited, if it cannot.
    read_only: Option<String>,
    /// Who changed each card. With no name, it was another program, or no one who gave a name.
    authors: HashMap<Id, String>,
}

struct Stream<'a> {
    site: &'a Site,
    socket: &'a TcpStream,
}

impl Bell {
    pub fn ring(&self) {
        self.1.notify_all();
    }
}

impl Shown {
    pub fn new(snapshot: Arc<Snapshot>) -> Self {
        Self { blockers: Scene::blockers_in(&snapshot.document), snapshot }
    }

    fn with_scene<T>(&self, work: impl FnOnce(&Scene<'_>) -> T) -> T {
        let claims = |id: NodeId| self.snapshot.times.of_claim(id);
        work(&Scene {
            document: &self.snapshot.document,
            claims: &claims,
            blockers: &self.blockers,
        })
    }
}

impl<'a> Stream<'a> {
    fn open(site: &'a Site, mut socket: &'a TcpStream) -> io::Result<Self> {
        socket.write_all(
            (http::head(Status::Ok, "text/event-stream", None) + "retry: 500\n\n").as_bytes(),
        )?;
        Ok(Self { site, socket })
    }

    fn send(&mut self, event: &str, data: &impl Serialize) -> io::Result<()> {
        self.socket.write_all(
            format!("event: {event}\ndata: {}\n\n", serde_json::to_string(data)?).as_bytes(),
        )
    }

    /// Fails once the page has gone.
    fn wait(&self, time: Duration) -> io::Result<()> {
        self.site.library.tend();
        self.site.edited.1.wait_for(&mut self.site.edited.0.lock(), time);
        let flags = rustix::net::RecvFlags::DONTWAIT;
        match rustix::net::recv(self.socket, &mut [0; 1], flags) {
            Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => Ok(()),
            _ => Err(io::ErrorKind::ConnectionAborted.into()),
        }
    }
}

/// Sends all of a map, and then what changes in it.
pub fn follow_map(site: &Site, map: &Arc<Map>, socket: &TcpStream) -> io::Result<()> {
    let mut stream = Stream::open(site, socket)?;
    let (mut shown, mut problem) = (None::<Shown>, None);
    loop {
        match map.snapshot_if_unchanged().map_or_else(|| map.snapshot(LOAD), Ok) {
            Ok(snapshot)
                if shown.as_ref().is_some_and(|old| Arc::ptr_eq(&old.snapshot, &snapshot)) => {}
            Ok(snapshot) => {
                let new = Shown::new(snapshot);
                stream.send("map", &news(site, map, shown.as_ref(), &new))?;
                (shown, problem) = (Some(new), None);
            }
            Err(error) if problem.replace(error.to_string()) != Some(error.to_string()) => {
                stream.send("problem", &Failure::from(error).explained(site.hints))?;
                shown = None;
            }
            Err(_) => {}
        }
        stream.wait(LOOK)?;
    }
}

fn news(site: &Site, map: &Map, old: Option<&Shown>, new: &Shown) -> News {
    let update = new.with_scene(|scene| {
        old.map_or_else(|| scene.whole(), |old| old.with_scene(|old| scene.since(old)))
    });
    let authors =
        old.map(|old| map.authors_between(&old.snapshot, &new.snapshot)).unwrap_or_default();
    let capabilities = new.snapshot.document.capabilities();
    let writable =
        site.library.policy().check_may_write().and_then(|()| Ok(capabilities.check_writable()?));
    let read_only =
        writable.err().map(|error: library::Error| Failure::from(error).explained(site.hints));
    News {
        update,
        read_only: read_only.map(|refusal| format!("{}; {}", refusal.cause, refusal.hint)),
        authors: authors.into_iter().map(|(id, author)| (Id(id), author)).collect(),
    }
}

/// Says when any map or draft of a library has changed.
pub fn follow_library(site: &Site, library: &Library, socket: &TcpStream) -> io::Result<()> {
    let (mut stream, mut known) = (Stream::open(site, socket)?, None);
    loop {
        let (began, mut hasher) = (Instant::now(), DefaultHasher::new());
        for own in [library, &site.library] {
            let maps = own.maps_below(own.root()).unwrap_or_default();
            maps.iter().for_each(|path| (path, own.map(path).listed_stamp()).hash(&mut hasher));
        }
        let drafts = library.draft_summaries(false).unwrap_or_default();
        drafts.iter().for_each(|draft| (draft.name.as_str(), &draft.maps).hash(&mut hasher));
        let pause = SURVEY.max(began.elapsed() * 200);
        if known.replace(hasher.finish()) != Some(hasher.finish()) {
            stream.send("changed", &())?;
        }
        stream.wait(pause)?;
    }
}
