//! Which versions were made since a time, although the clock may have been wrong for some of them.

use jiff::Timestamp;

use super::{Entry, Seq};
use crate::store::history::Open;

/// How many versions in a row can have too early a time, and still not hide those before them.
const LONGEST_LAPSE: usize = 2000;

/// Where the versions since a time begin. If there are none, that is after the last.
pub(super) struct First {
    /// Going by most of the times.
    pub at_least: Seq,
    /// Going by any of them. It is earlier if the times disagree.
    pub at_most: Seq,
}

/// A version with too early a time counts if as many versions before it have a time that does.
pub(super) fn first_since(history: &Open<'_>, time: Timestamp, now: Timestamp) -> First {
    let end = if time == Timestamp::MIN { Seq::default() } else { Seq(u64::MAX) };
    let mut first = First { at_least: end, at_most: end };
    let (mut too_early, mut in_time) = (0, 0);
    for Entry { seq, time: own, .. } in
        history.newest_first().take_while(|_| time != Timestamp::MIN)
    {
        // A time that has not come yet is no reason to doubt those of the later versions.
        if own < time || too_early > 0 && own > now {
            too_early += 1;
        } else {
            in_time += 1;
            first.at_most = seq;
        }
        if in_time >= too_early {
            first.at_least = seq;
            (too_early, in_time) = (0, 0);
        } else if too_early > LONGEST_LAPSE {
            break;
        }
    }
    first
}
