//! The page's server, without a browser: who is answered, and what is refused.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::harness::{Home, MINDFS, SHAPE, Watchdog};

struct Server {
    child: Child,
    host: String,
    secret: String,
    _watchdog: Watchdog,
}

impl Server {
    fn start(home: &Home, flags: &[&str]) -> Self {
        let mut command = home.command(MINDFS);
        command.arg("open").args(flags).env("BROWSER", home.path("browser")).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let _watchdog = Watchdog::on(&child);
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let steps: Vec<_> = address.split('/').collect();
        Self { host: steps[2].into(), secret: steps[3].into(), child, _watchdog }
    }

    fn connect(&self, start: &str) -> TcpStream {
        let mut socket = TcpStream::connect(&self.host).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        socket
            .write_all(start.replace("SECRET", &self.secret).replace("HOST", &self.host).as_bytes())
            .unwrap();
        socket
    }

    fn ask(&self, request: &str) -> String {
        let mut answer = String::new();
        drop(self.connect(request).read_to_string(&mut answer));
        answer
    }

    fn post(&self, headers: &str, body: &str) -> String {
        self.ask(&format!(
            "POST /SECRET/act HTTP/1.1\r\nHost: HOST\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

const JSON: &str = "Content-Type: application/json\r\n";
const ADD: &str = r#"{"action":"edit","map":"M","wish":{"do":"add","id":"0123456789abcdef0123456789abcdef","title":"New"}}"#;

#[test]
fn only_the_page_itself_is_answered_and_only_about_the_library() {
    let home = Home::new();
    home.sh("cp -R library/M.mindnode Out.mindnode; ln -s .. library/up");
    let server = Server::start(&home, &["--no-browser"]);
    let status = |answer: String| answer[9..12].to_owned();
    let get = |path: &str, headers: &str| {
        status(server.ask(&format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n")))
    };
    for path in ["/", "/main.js", "/library", "/wrong/library", "/SECRETx/"] {
        assert_eq!(get(path, "Host: HOST"), "403", "{path}");
    }
    for headers in [
        "Host: other.example",
        "Accept: */*",
        "Host: HOST\r\nOrigin: http://127.0.0.1:1",
        "Host: HOST\r\nOrigin: null",
    ] {
        assert_eq!(get("/SECRET/library", headers), "403", "{headers}");
    }
    for path in
        ["../Cargo.toml", "log?map=../Out", "log?map=up/Out", "image?map=M&name=../../../pixel.png"]
    {
        assert!(get(&format!("/SECRET/{path}"), "Host: HOST").starts_with('4'), "{path}");
    }
    assert_eq!(status(server.post("Content-Type: text/plain\r\n", ADD)), "400");
    assert_eq!(status(server.post(JSON, "{")), "400");
    assert_eq!(home.shape("M"), SHAPE);
    assert!(
        server
            .ask("GET /SECRET/ HTTP/1.1\r\nHost: HOST\r\n\r\n")
            .contains("default-src 'none'; script-src 'self';")
    );
    // An edit that is sent again does nothing more.
    assert_eq!([server.post(JSON, ADD), server.post(JSON, ADD)].map(status), ["200", "200"]);
    assert_eq!(home.shape("M"), format!("{SHAPE} New"));
}

#[test]
fn read_only_holds_on_the_server() {
    let home = Home::new();
    home.sh("mindfs mkdir --draft d M/Main/X");
    let server = Server::start(&home, &["--no-browser", "--read-only"]);
    for body in [
        ADD,
        r#"{"action":"discard","draft":"d"}"#,
        r#"{"action":"create","title":"N","extension":""}"#,
    ] {
        assert!(server.post(JSON, body).contains("read-only"), "{body}");
    }
    assert!(
        server
            .ask("GET /SECRET/draft?draft=d HTTP/1.1\r\nHost: HOST\r\n\r\n")
            .contains(r#"["M",1,0]"#)
    );
    assert_eq!(
        (home.shape("M").as_str(), home.sh("ls library; mindfs draft list | cut -f1").as_str()),
        (SHAPE, "M.mindnode\nd\n")
    );
}

#[test]
fn slow_and_oversized_requests_are_refused_and_hold_up_no_other() {
    let home = Home::new();
    let server = Server::start(&home, &["--no-browser"]);
    let mut slow: Vec<_> = (0..150).map(|_| server.connect("GET /SECRET/ HT")).collect();
    assert!(
        server.ask("GET /SECRET/library HTTP/1.1\r\nHost: HOST\r\n\r\n").contains(r#""name":"M""#)
    );
    let huge = format!(
        "POST /SECRET/act HTTP/1.1\r\nHost: HOST\r\n{JSON}Content-Length: 999999999\r\n\r\n"
    );
    assert!(server.ask(&huge).starts_with("HTTP/1.1 413"));
    assert!(server.ask(&format!("GET /{}", "x".repeat(16 << 10))).starts_with("HTTP/1.1 413"));
    let mut answer = String::new();
    slow.pop().unwrap().read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 408"), "{answer}");
}

#[test]
fn the_browser_gets_the_secret_through_a_private_file() {
    let home = Home::new();
    home.sh("printf '#!/bin/sh\\necho \"$@\" > ~/given\\n' > browser; chmod +x browser");
    let server = Server::start(&home, &["M/Main/A"]);
    let given = home.sh("soon test -s given; cat given");
    let doorway = std::fs::read_to_string(given.trim()).unwrap();
    assert!(
        !given.contains(&server.secret)
            && doorway.contains(&format!("{}/#map=M&amp;node=", server.secret))
    );
    assert_eq!(std::fs::metadata(given.trim()).unwrap().permissions().mode() & 0o777, 0o600);
}
