//! As much of HTTP/1.1 as a browser on this machine needs: a thread and one request a connection.
//!
//! The small servers among the crates set no limit on the time that a request may take to arrive.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::refusal::{Refusal, Status};

const HEAD_BYTES: usize = 16 << 10;
/// A note at its limit fits twice, with JSON's escapes.
const BODY_BYTES: usize = 8 << 20;
const ARRIVAL: Duration = Duration::from_secs(5);
/// How long a client may leave an answer unread.
const DEPARTURE: Duration = Duration::from_secs(20);
/// Past this many requests that are still arriving, the oldest is dropped. A Mac allows 256 open files.
const ARRIVING: usize = 64;

pub struct Request {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
    /// What has been read of the body.
    start: Vec<u8>,
    deadline: Instant,
}

pub struct Response {
    pub status: Status,
    pub content_type: &'static str,
    pub body: Vec<u8>,
}

/// `answer` gives nothing if it has written the response itself.
pub fn serve(
    listener: &TcpListener,
    answer: impl Fn(Request, &TcpStream) -> Option<Response> + Send + Sync + 'static,
) {
    let (answer, mut arriving) = (Arc::new(answer), VecDeque::<(Weak<()>, Weak<TcpStream>)>::new());
    for socket in listener.incoming() {
        let Ok(socket) = socket.map(Arc::new) else {
            // With no descriptors left, the next `accept` would fail at once too.
            std::thread::sleep(Duration::from_millis(10));
            continue;
        };
        arriving.retain(|(is_arriving, _)| is_arriving.strong_count() > 0);
        if arriving.len() >= ARRIVING {
            let oldest = arriving.pop_front().and_then(|(_, socket)| socket.upgrade());
            oldest.inspect(|socket| drop(socket.shutdown(Shutdown::Both)));
        }
        let (answer, is_arriving) = (answer.clone(), Arc::new(()));
        arriving.push_back((Arc::downgrade(&is_arriving), Arc::downgrade(&socket)));
        let work = move || {
            drop(socket.set_nodelay(true).and(socket.set_write_timeout(Some(DEPARTURE))));
            let request = Request::read(&socket);
            drop(is_arriving);
            let response =
                request.map_or_else(|refusal| Some(refusal.into()), |own| answer(own, &socket));
            response.into_iter().for_each(|response| drop(response.send(&socket)));
        };
        if let Err(error) = std::thread::Builder::new().name("request".into()).spawn(work) {
            log::error!("cannot start a thread: {error}");
        }
    }
}

fn read_more(
    mut socket: &TcpStream,
    bytes: &mut Vec<u8>,
    deadline: Instant,
) -> Result<(), Refusal> {
    let mut piece = [0; 16 << 10];
    let patience =
        socket.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())));
    match patience.and_then(|()| socket.read(&mut piece)) {
        Ok(length @ 1..) => {
            bytes.extend(&piece[..length]);
            Ok(())
        }
        _ => {
            Err(Refusal::new(Status::Timeout, "the request did not arrive whole within 5 seconds"))
        }
    }
}

impl Request {
    fn read(socket: &TcpStream) -> Result<Self, Refusal> {
        let (mut bytes, deadline) = (Vec::new(), Instant::now() + ARRIVAL);
        while bytes.len() < HEAD_BYTES {
            read_more(socket, &mut bytes, deadline)?;
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut head = httparse::Request::new(&mut headers);
            let parsed =
                head.parse(&bytes).map_err(|error| Refusal::new(Status::BadRequest, error))?;
            let httparse::Status::Complete(end) = parsed else { continue };
            let header = |own: &httparse::Header<'_>| {
                (own.name.to_lowercase(), String::from_utf8_lossy(own.value).into())
            };
            return Ok(Self {
                method: head.method.unwrap_or_default().into(),
                target: head.path.unwrap_or_default().into(),
                headers: head.headers.iter().map(header).collect(),
                start: bytes[end..].into(),
                deadline,
            });
        }
        Err(Refusal::new(Status::TooLarge, "the request's head is past the limit of 16 KiB"))
    }

    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }

    /// It is read only for a request that has been admitted.
    pub fn body(mut self, socket: &TcpStream) -> Result<Vec<u8>, Refusal> {
        let length = self.header("content-length").and_then(|length| length.parse::<usize>().ok());
        let length = length
            .ok_or_else(|| Refusal::new(Status::BadRequest, "the request gives no length"))?;
        if length > BODY_BYTES {
            return Err(Refusal::new(Status::TooLarge, "the request is past the limit of 8 MiB"));
        }
        while self.start.len() < length {
            read_more(socket, &mut self.start, self.deadline)?;
        }
        self.start.truncate(length);
        Ok(self.start)
    }
}

/// The start of a response whose body lasts until the connection is closed, unless it has a length.
pub fn head(status: Status, content_type: &str, length: Option<usize>) -> String {
    const OF_THE_PAGE: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
        connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
        require-trusted-types-for 'script'";
    /// An SVG that is opened by itself is a document, which could run a script.
    const OF_ALL_ELSE: &str =
        "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:";
    let policy = if content_type.starts_with("text/html") { OF_THE_PAGE } else { OF_ALL_ELSE };
    let length = length.map(|length| format!("Content-Length: {length}\r\n")).unwrap_or_default();
    format!(
        "HTTP/1.1 {} {status:?}\r\nContent-Type: {content_type}\r\n{length}Content-Security-Policy: {policy}\r\n\
         X-Content-Type-Options: nosniff\r\nReferrer-Policy: no-referrer\r\nCache-Control: no-store\r\n\
         Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n\
         Connection: close\r\n\r\n",
        status as u16
    )
}

impl Response {
    pub fn json(status: Status, value: &impl serde::Serialize) -> Self {
        // Strings, numbers and lists always serialise.
        Self {
            status,
            content_type: "application/json",
            body: serde_json::to_vec(value).unwrap_or_default(),
        }
    }

    fn send(self, mut socket: &TcpStream) -> io::Result<()> {
        socket.write_all(head(self.status, self.content_type, Some(self.body.len())).as_bytes())?;
        socket.write_all(&self.body)
    }
}
