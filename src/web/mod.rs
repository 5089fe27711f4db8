//! The page: a live canvas of the library's maps, served on loopback to whoever has its secret.
//!
//! It works on `library` and `views` alone, and needs no mount. The files in `page/` are served as they are.

mod assets;
mod catalogue;
mod comparing;
mod edits;
mod guard;
mod http;
mod refusal;
mod routes;
mod stream;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use crate::library::{self, Library};

/// Says what to do about an error.
pub type Hints = fn(&library::Error) -> &'static str;

/// What all requests share.
struct Site {
    /// It has the person's name.
    library: Library,
    guard: guard::Guard,
    hints: Hints,
    /// Wakes the streams after an edit, so that they need not wait for their next look.
    edited: stream::Bell,
}

/// Serves the page from threads of its own, and gives its address, which holds the secret.
/// With port 0, the system picks one.
pub fn start(library: Library, port: u16, hints: Hints) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let guard = guard::Guard::new(listener.local_addr()?.port());
    let address = guard.address();
    library.mend_on_sight();
    let site = Arc::new(Site { library, guard, hints, edited: Default::default() });
    let serve = move || {
        http::serve(&listener, move |request, socket| routes::answer(&site, request, socket))
    };
    std::thread::Builder::new().name("page".into()).spawn(serve).map(|_| address)
}
