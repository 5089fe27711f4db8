//! Whether this system can mount.

use crate::cli::failure::Explain;
use crate::cli::mounting::backend::{self, Backend};
use crate::cli::mounting::system;
use crate::cli::{Failure, Result};

pub fn system() -> String {
    let uname = rustix::system::uname();
    let machine = uname.machine().to_string_lossy();
    match system::is_a_mac() {
        true => format!("macOS {}, {machine}", system::macos_version()),
        false => format!("Linux {}, {machine}", uname.release().to_string_lossy()),
    }
}

/// Which back ends can be tried, and why the others cannot.
pub fn back_ends(asked: Option<Backend>) -> Result<String> {
    let candidates = Backend::candidates(asked);
    if candidates == [Backend::Fuse] {
        return device();
    }
    let verdicts: Vec<_> =
        candidates.into_iter().map(|own| (own, own.check(asked.is_some()))).collect();
    let said = verdicts.iter().map(|(backend, verdict)| match verdict {
        Ok(()) => format!("{backend}: it can be tried"),
        Err(reason) => format!("{backend}: {reason}"),
    });
    let said = said.collect::<Vec<_>>().join("; ");
    match verdicts.iter().any(|(_, verdict)| verdict.is_ok()) {
        true => Ok(said),
        false => Err(Failure::new(said, backend::remedy())),
    }
}

fn device() -> Result<String> {
    let remedy = "run `modprobe fuse`, or give the container /dev/fuse; until then, `mindfs ls|cat|write|mkdir|mv|rm|ln` work with no mount";
    let opened = std::fs::File::options().read(true).write(true).open("/dev/fuse");
    opened.explain("cannot open /dev/fuse", remedy)?;
    if !rustix::process::geteuid().is_root() && system::ask("fusermount3", &["--version"]).is_none()
    {
        return Err(Failure::new("fusermount3 is missing", backend::remedy()));
    }
    Ok("/dev/fuse can be opened".into())
}
