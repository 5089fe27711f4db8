//! Another process on this machine, as far as Linux tells.

use std::fs;

#[derive(Clone, Debug)]
pub struct Process {
    pub id: u32,
    /// When it started, which tells it from a later one with the same ID.
    pub started: u64,
    pub program: Box<str>,
}

/// A process stays the same when it runs another program.
impl PartialEq for Process {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.started) == (other.id, other.started)
    }
}

impl Process {
    pub fn of_thread(thread: u32) -> Option<Self> {
        let status = fs::read(format!("/proc/{thread}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let id = status.lines().find_map(|line| line.strip_prefix("Tgid:"))?.trim().parse().ok()?;
        // The name is in brackets and may hold anything. The start time is the 20th field after it.
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (program, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let started = rest.split_whitespace().nth(19)?.parse().ok()?;
        Some(Self { id, started, program: program.into() })
    }

    pub fn is_running(&self) -> bool {
        Self::of_thread(self.id).as_ref() == Some(self)
    }
}
