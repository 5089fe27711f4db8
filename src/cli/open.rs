//! `mindfs open`.

use std::io::Write;
use std::process::{Command, Stdio};

use super::failure::Explain;
use super::mounting::serving::Stop;
use super::workplace::{Subject, Workplace};
use super::{Options, Result, output};
use crate::library::{Author, Library, Policy};
use crate::views::canvas::Id;
use crate::{vfs, web};

/// Watch and edit the maps in a browser, and review drafts there
///
/// The page is served on this machine only, and its address holds a secret that is new in each run.
/// Your edits have the name that --as gives, or else your user name. It needs no mount.
#[derive(clap::Args)]
pub struct Open {
    /// A map or a node to start at [default: the library]
    path: Option<String>,
    /// Only print the address
    #[arg(long)]
    no_browser: bool,
    /// Listen on this port [default: any that is free]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Refuse every change
    #[arg(long)]
    read_only: bool,
}

impl Open {
    pub fn run(self, options: &Options) -> Result<()> {
        let policy = self.read_only.then_some(Policy::ReadOnly);
        options.with_policy(self.path.as_deref().unwrap_or("."), policy, |work| {
            let user = || {
                Author::new(&std::env::var("USER").unwrap_or_default())
                    .or_else(|_| Author::new("me"))
                    .ok()
            };
            let library =
                work.library().real().as_author(work.library().author().cloned().or_else(user));
            let (place, stop) = (self.place(work)?, Stop::on_signals()?);
            let address = web::start(library.clone(), self.port, |error| {
                vfs::Error::from(error.clone()).advice().hint
            })
            .explain(
                format_args!("cannot listen on port {}", self.port),
                "pass another --port, or none",
            )?;
            output::line(format_args!("{address}{place}"))?;
            output::note("Stop it with Ctrl-C.");
            let _doorway = (!self.no_browser)
                .then(|| open_browser(&library, &(address + &place)))
                .transpose()
                .unwrap_or_else(|error| {
                    output::note(format_args!(
                        "No browser could be opened ({error}), so open that address yourself."
                    ));
                    None
                });
            stop.wait_for_signal();
            Ok(())
        })
    }

    /// The end of the address, which names the draft, the map and the node.
    fn place(&self, work: &Workplace<'_>) -> Result<String> {
        let mut place = form_urlencoded::Serializer::new(String::new());
        place.extend_pairs(work.library().draft().map(|draft| ("draft", draft.name().as_str())));
        if let Some(Subject::Map(map, node)) =
            self.path.as_ref().map(|path| work.subject(path)).transpose()?
        {
            place.append_pair("map", &work.library().name_of(&map.path()));
            place.extend_pairs(node.map(|id| ("node", String::from(Id(id)))));
        }
        Ok(Some(place.finish())
            .filter(|place| !place.is_empty())
            .map(|place| format!("#{place}"))
            .unwrap_or_default())
    }
}

/// Other users can read a command line, so the browser gets a private file that leads on to the address.
fn open_browser(library: &Library, address: &str) -> std::io::Result<tempfile::NamedTempFile> {
    let mut doorway = tempfile::Builder::new()
        .prefix("open-")
        .suffix(".html")
        .tempfile_in(library.state_folder())?;
    // All else that HTML gives a meaning to is percent-encoded in it.
    let address = address.replace('&', "&amp;");
    write!(
        doorway,
        r#"<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Open mindfs</a>"#
    )?;
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let program = std::env::var_os("BROWSER")
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| opener.into());
    let mut child = Command::new(program)
        .arg(doorway.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .spawn()?;
    std::thread::spawn(move || child.wait());
    Ok(doorway)
}
