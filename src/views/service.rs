//! The definitions that have launchd or systemd run a command at login.

use plist::{Dictionary, Value};

pub const LABEL: &str = "mindfs.mount";

/// A mount takes its own umask for that of the programs which use it, so it gets the user's.
pub fn launch_agent(command: &[String], log: &str, umask: u32) -> String {
    let entries: [(_, Value); 8] = [
        ("Label", LABEL.into()),
        (
            "ProgramArguments",
            command.iter().map(|word| word.as_str().into()).collect::<Vec<Value>>().into(),
        ),
        ("RunAtLoad", true.into()),
        // Again after a crash, but not after `mindfs unmount`, nor after a refusal that would last.
        ("KeepAlive", Dictionary::from_iter([("Crashed", true)]).into()),
        // Without this, an agent that reads an evicted file gets EDEADLK.
        ("MaterializeDatalessFiles", true.into()),
        // People wait for it, so its I/O must not be throttled.
        ("ProcessType", "Interactive".into()),
        ("StandardErrorPath", log.into()),
        ("Umask", umask.into()),
    ];
    let mut xml = Vec::new();
    // Strings and booleans always serialise.
    drop(Value::from(Dictionary::from_iter(entries)).to_writer_xml(&mut xml));
    String::from_utf8_lossy(&xml).into_owned() + "\n"
}

/// It starts again after a crash, but not after a refusal, whose exit status is 1 or 2.
pub fn systemd_unit(command: &[String], umask: u32) -> String {
    let quoted = |word: &String| {
        let escaped = word.chars().map(|c| match c {
            '\\' | '"' => format!("\\{c}"),
            '%' | '$' => format!("{c}{c}"),
            _ if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
            _ => c.into(),
        });
        format!("\"{}\"", escaped.collect::<String>())
    };
    let command = command.iter().map(quoted).collect::<Vec<_>>().join(" ");
    format!(
        "[Unit]\nDescription=Mind maps as folders and files\n\n[Service]\nExecStart={command}\nUMask={umask:04o}\nRestart=on-failure\nRestartPreventExitStatus=1 2\nRestartSec=5\n\n[Install]\nWantedBy=default.target\n"
    )
}
