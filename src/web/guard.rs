//! Who may ask. Other users of the machine and other sites in the browser can reach the port too.
//!
//! The secret is the first step of every path. A cookie would be sent to any other port of this host.

use sha2::{Digest, Sha256};

use super::http::Request;
use super::refusal::{Refusal, Status};

pub struct Guard {
    port: u16,
    secret: String,
}

impl Guard {
    pub fn new(port: u16) -> Self {
        // Its 122 random bits come from the system's own source.
        Self { port, secret: uuid::Uuid::new_v4().simple().to_string() }
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.secret)
    }

    /// What follows the secret in the target of a request that may be answered.
    pub fn admit<'a>(&self, request: &'a Request) -> Result<&'a str, Refusal> {
        // Another site can point a name of its own at this address.
        let hosts = ["127.0.0.1", "localhost"].map(|host| format!("{host}:{}", self.port));
        let host = request.header("host").filter(|host| hosts.iter().any(|own| own == host));
        let is_own = |origin: &str| origin.strip_prefix("http://") == host;
        if host.is_none() || !request.header("origin").is_none_or(is_own) {
            return Err(Refusal::new(
                Status::Forbidden,
                "the request is for another host, or from another site",
            ));
        }
        let steps = request.target.strip_prefix('/').and_then(|path| path.split_once('/'));
        // Comparing hashes takes a time that tells nothing of the secret.
        match steps.filter(|(given, _)| Sha256::digest(given) == Sha256::digest(&self.secret)) {
            Some((_, rest)) => Ok(rest),
            None => Err(Refusal {
                hint: "open the address that `mindfs open` printed".into(),
                ..Refusal::new(
                    Status::Forbidden,
                    "this address lacks the secret, or has that of an earlier run",
                )
            }),
        }
    }
}
