//! Who made a request, as far as the back end tells.

use crate::library::Process;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Caller {
    #[default]
    Unknown,
    /// Linux names the thread. Finding its process takes two reads, so that waits until it matters.
    Thread(u32),
    Process(Process),
}

/// The one process that has made all of some requests, if they are known to come from one.
#[derive(Clone, Default)]
pub struct SoleProcess {
    last: Option<Caller>,
    process: Option<Process>,
}

impl SoleProcess {
    pub fn note(&mut self, caller: &Caller) {
        match self.last.replace(caller.clone()) {
            None => self.process = caller.process(),
            Some(last) if last != *caller => {
                drop(self.process.take_if(|own| Some(&*own) != caller.process().as_ref()))
            }
            Some(_) => {}
        }
    }

    pub fn get(&self) -> Option<Process> {
        self.process.clone()
    }
}

impl Caller {
    /// This process, when it has a tree of its own.
    pub fn command() -> Self {
        Self::Process(Process { id: std::process::id(), started: 0, program: "mindfs".into() })
    }

    pub fn process(&self) -> Option<Process> {
        match self {
            Self::Unknown => None,
            Self::Thread(thread) => Process::of_thread(*thread),
            Self::Process(process) => Some(process.clone()),
        }
    }

    pub fn is_known(&self) -> bool {
        *self != Self::Unknown
    }

    /// Whether the two are known to be one process.
    pub fn is(&self, other: &Self) -> bool {
        self.is_known()
            && (self == other || self.process().is_some_and(|own| Some(own) == other.process()))
    }
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn two_threads_are_one_process_and_a_parent_is_another() {
    let thread = || Caller::Thread(rustix::thread::gettid().as_raw_pid() as u32);
    let here = thread();
    std::thread::scope(|scope| _ = scope.spawn(|| assert!(thread() != here && thread().is(&here))));
    assert!(!here.is(&Caller::Thread(std::os::unix::process::parent_id())));
    assert!(!Caller::Unknown.is(&Caller::Unknown));
}
