//! What to tell the user of a version that overwrote changes, or that merged them back.

use super::Entry;

pub struct Warning {
    pub cause: String,
    pub hint: String,
}

/// The warnings about a version of the map of this name. The one that sums them up is the last.
pub fn warnings(map: &str, entry: &Entry) -> Vec<Warning> {
    let map = shlex::try_quote(map).unwrap_or_default();
    let revision = entry.revision();
    if let Some(mend) = &entry.mend {
        let conflict = |cause: &String| Warning {
            cause: format!("in a stale save, {cause}"),
            hint: "the app's value stands, and a changed node outlives its removal".into(),
        };
        let summary = Warning {
            cause: format!(
                "a stale outside save ({}) was merged with the changes that it missed",
                mend.save
            ),
            hint: format!(
                "reload the map in its app; if they were meant to go, run `mindfs undo {map} {revision}`"
            ),
        };
        return mend.conflicts.iter().map(conflict).chain([summary]).collect();
    }
    if let Some(accepted) = &entry.accepted {
        let conflict = |cause: &String| Warning {
            cause: format!("in an accepted draft, {cause}"),
            hint: format!("`mindfs show {map} {revision}` tells what was taken"),
        };
        return accepted.conflicts.iter().map(conflict).collect();
    }
    let overwritten = |ours| Warning {
        cause: format!(
            "an outside save ({revision}) seems to have overwritten recent changes made through mindfs"
        ),
        hint: match entry.base {
            Some(_) => format!(
                "a mount or the next write merges them back, and so does `mindfs reapply {map} {ours}`"
            ),
            None => {
                format!("if that was not meant, put them back with `mindfs reapply {map} {ours}`")
            }
        },
    };
    entry.overwrote.map(overwritten).into_iter().collect()
}

/// The same in one line, with the summary first.
pub(super) fn warning_line(map: &str, entry: &Entry) -> Option<String> {
    let mut all = warnings(map, entry);
    let Warning { cause, hint } = all.pop()?;
    let parts: Vec<_> =
        [cause].into_iter().chain(all.into_iter().map(|other| other.cause)).chain([hint]).collect();
    Some(parts.join("; "))
}
