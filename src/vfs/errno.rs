//! The one mapping from an error to its errno and to what the user can do instead.
//!
//! None is EXDEV, on which `mv` would copy with losses and then delete, and none is EAGAIN or
//! ETIMEDOUT, on which macOS's NFS client tries again for ever.

use std::io;

use libc::{EACCES, EBADF, EBUSY, EEXIST, EFBIG, EINVAL, EIO, EISDIR, ELOOP, EMLINK};
use libc::{ENAMETOOLONG, ENOENT, ENOSPC, ENOTDIR, ENOTEMPTY, EPERM, EROFS, ESTALE};

use super::error::Error;
use crate::views::fields;
use crate::views::outline::{self, Notice};
use crate::views::properties::Property;
use crate::{document, library, store};

#[derive(Clone, Copy, Debug)]
pub struct Advice {
    pub errno: i32,
    pub hint: &'static str,
}

const REREAD: &str = "read it again, then repeat the change";
const REPAIR: &str = "open the map in its app and save it, or bring back a good version with `mindfs log MAP` and `mindfs restore MAP REV`";
const SPLIT: &str = "split the map in its app";
const CONSENT: &str = "check the permissions; on a Mac, allow the program that runs mindfs to use iCloud Drive in System Settings > Privacy & Security";
const MAKE_ROOM: &str = "free some space on that disk, then repeat the change";

impl Error {
    pub fn advice(&self) -> Advice {
        let (errno, hint) = match self {
            Self::Library(error) => of_library(error),
            Self::Reported(error) => return error.advice(),
            Self::WithErrno(errno, error) => (*errno, error.advice().hint),
            Self::Notice(Notice::WithoutComment) => {
                (ESTALE, "read map.md again, and keep its last line when you edit it")
            }
            Self::Notice(Notice::TwoWriters) => {
                (ESTALE, "reload the file, and remove any line that you do not want")
            }
            Self::TaskIsASum(_) => {
                (EINVAL, "write it to that `task` again, which sets the tasks below")
            }
            Self::TargetNeverCame(_) => {
                (ENOENT, "copy a branch that holds both of its ends, or make the link with `ln -s`")
            }
            Self::PackageCopied(_) => {
                (EPERM, "copy it into the library's folder on disk, which `mindfs doctor` names")
            }
            Self::Field(fields::Error::NotUtf8(_) | fields::Error::Nul(_))
            | Self::Outline(outline::Error::NotText(_)) => {
                (EINVAL, "save it as UTF-8, or convert it, as with `iconv -f UTF-16 -t UTF-8`")
            }
            Self::Field(fields::Error::BadTask(_)) => (
                EINVAL,
                "write todo, doing, done or dropped; none clears the task, and `doing @name` claims it",
            ),
            Self::Field(fields::Error::DeadlineOfAPlan) => {
                (EPERM, "write another date, or take it out of the plan in the app")
            }
            Self::Field(fields::Error::BadColour(_)) => (EINVAL, "write it as #rrggbb"),
            Self::Field(fields::Error::NotYesOrNo(_)) => (EINVAL, "write yes or no"),
            Self::Field(fields::Error::SeveralValues(_)) => {
                (EINVAL, "write one, or put several into `tags`")
            }
            Self::Notice(Notice::Dropped { .. } | Notice::DroppedMore(_))
            | Self::LinkTitleDropped(_) => {
                (EINVAL, "all else was saved; if this matters, write it to a note")
            }
            Self::Outline(outline::Error::Ambiguous { .. } | outline::Error::NoNode { .. }) => {
                (EINVAL, "mend that line and save again; nothing was changed")
            }
            Self::Outline(outline::Error::NoTarget { .. }) => {
                (EINVAL, "name the target by its exact title, its path or its [ID]")
            }
            Self::Outline(outline::Error::Conflict { .. } | outline::Error::TooOld) => {
                (ESTALE, "read map.md again, then repeat the edit")
            }
            Self::Outline(outline::Error::Refused { cause, .. }) => of_document(cause),
            Self::Outline(outline::Error::GoesBack) => (
                ESTALE,
                "take the save back with `mindfs undo MAP --one`, or read map.md again and edit that",
            ),
            Self::Notice(Notice::UnknownId { .. }) => (
                EINVAL,
                "if it is part of the title, write it again with a backslash before the bracket",
            ),
            Self::OtherTree => (EPERM, "give both paths below the same name or draft"),
            Self::TooManyTrees => (ENOSPC, "use a name that has been used before, or mount again"),
            Self::KeptLines(_) => (ESTALE, "read the note, and write it again if they should go"),
            Self::NameClash => {
                (ENOTEMPTY, "move it under another name, or move its children instead")
            }
            Self::NotFound => (ENOENT, "list the folder to see the names in use"),
            Self::Exists => {
                (EEXIST, "choose another name; a node can then have any title, through its `text`")
            }
            Self::NoName => (EINVAL, "name a map, a node or a file"),
            Self::NotAFolder => (ENOTDIR, "name a folder"),
            Self::IsAFolder => (EISDIR, "name one of its files"),
            Self::NotEmpty => (ENOTEMPTY, "use `rm -r` to delete a branch"),
            // On ESTALE the kernel looks the path up afresh, which is often all that is needed.
            Self::Gone | Self::ChangedSinceOpen => (ESTALE, REREAD),
            Self::TwoValuesAtOnce => {
                (EIO, "write a temporary file such as `note.$$.tmp`, and `mv` it over this one")
            }
            Self::BadHandle => (EBADF, "open the file again"),
            Self::NameTooLong => {
                (ENAMETOOLONG, "use a short name, and write the whole title to `text`")
            }
            Self::NameNotUtf8 => (EINVAL, "use a name in UTF-8"),
            Self::Unreadable(cause) => (EPERM, of_library(cause).1),
            Self::InThePast => {
                (EROFS, "copy from it, or bring it back with `mindfs restore MAP REV`")
            }
            Self::Generated => (EACCES, "change the nodes, or edit map.md"),
            Self::StrayFile(name) if Property::ALL.iter().any(|own| own.name() == name) => (
                EPERM,
                "it is in the node's .mindfs/, as in .mindfs/due, .mindfs/assignee and .mindfs/color",
            ),
            Self::StrayFile(name)
                if [".md", ".mmd", ".puml"].iter().any(|end| name.ends_with(end)) =>
            {
                (
                    EPERM,
                    "make a map of it with `mindfs import FILE`, or write it to the map.md of a map, or to the `note` of a node",
                )
            }
            Self::StrayFile(_) => (
                EPERM,
                "a node holds text, note, task, tags and one image; put text in `note`, or add a node with mkdir",
            ),
            Self::StrayFolder(_) => (
                EPERM,
                "use a name that does not start with a dot, and write any title that you like to `text`",
            ),
            Self::HasImage => (
                EEXIST,
                "write to image.png to replace it, or give the new image a node of its own",
            ),
            Self::LinkOutsideNode => (EPERM, "make the symlink in the folder of a node"),
            Self::NoTarget(_) => (
                ENOENT,
                "give the target relative to the link's folder, as in `ln -s ../API calls`",
            ),
            Self::BadTarget(_) => (EINVAL, "link to the folder of another node of this map"),
            Self::WrongLevel => (
                EPERM,
                "copy it with `mindfs cp FROM TO`, which makes a map of a branch or a branch of a map, and then use `mindfs rm -r FROM`",
            ),
            Self::NoBranch => {
                (EINVAL, "name the folder of one; `mindfs cat` and `mindfs write` copy a file")
            }
            Self::CannotExchange => (EINVAL, "move them one at a time"),
            Self::Unsupported => (EPERM, "use `ln -s` for a connection"),
            Self::ScratchFull => {
                (ENOSPC, "close editors, or remove the temporary files that they left")
            }
            Self::OutlineTooLong => (EFBIG, SPLIT),
            Self::LinkLoop => (ELOOP, "use the path of the node itself"),
        };
        Advice { errno, hint }
    }
}

fn of_library(error: &library::Error) -> (i32, &'static str) {
    use library::Error::*;
    match error {
        Document(cause) | Edit { cause, .. } => of_document(cause),
        Outline(cause) => {
            let Advice { errno, hint } = Error::from(cause.clone()).advice();
            (errno, hint)
        }
        Store(cause) => of_store(cause),
        NoLibrary { cause, .. } if cause.kind() == io::ErrorKind::PermissionDenied => {
            (EACCES, CONSENT)
        }
        NoLibrary { .. } => (ENOENT, "pass --library a folder of maps, or one map"),
        StateInsideLibrary(_) => (EINVAL, "pass --state a folder that is not synced"),
        BadName(_) => (EINVAL, "use one line of at most 254 bytes, with no @ inside it"),
        NameTaken(_) => (EEXIST, "choose another name"),
        FolderNotEmpty => (ENOTEMPTY, "move or delete the maps in it first"),
        PathNotUtf8 => (EINVAL, "rename that map or folder first"),
        NoDraft(_) | NotDiscarded(_) => (
            ENOENT,
            "`mindfs draft list` lists the drafts, and with --discarded those that `mindfs draft restore` can bring back",
        ),
        DraftExists(_) => (EEXIST, "choose another name, or accept or discard that one first"),
        DraftNotEmpty => {
            (ENOTEMPTY, "use `mindfs draft accept NAME` or `mindfs draft discard NAME`")
        }
        DraftUnreadable { .. } => (
            EIO,
            "upgrade mindfs, or move that file aside; the draft's maps are in the folder `copies` above it",
        ),
        ClaimFailed(cause) => (
            of_library(cause).0,
            "take another task; this one can be freed only in the real map, outside the draft",
        ),
        NothingToAccept => (EINVAL, "`mindfs draft diff NAME` gives the paths of its changes"),
        DraftOvertaken => (EBUSY, "try again shortly"),
        AcceptUnfinished(cause) => (
            of_library(cause).0,
            "mend that, and the next mindfs command lands the rest; `mindfs draft discard NAME` gives it up",
        ),
        NoHome => (ENOENT, "set HOME, or pass --library and --state"),
        ReadOnly => (EROFS, "mount it without --read-only"),
        AppendOnly(_) => (
            EPERM,
            "add instead (mkdir, ln -s, >> note), or make the change in the map's app or on a mount without --append-only",
        ),
        Slow => (EBUSY, "it may be downloading from iCloud; try again shortly"),
        Panicked => (EIO, "please report it, with the output of `mindfs doctor`"),
        OtherFormat(_) => (EPERM, "keep its extension, or convert it with `mindfs cp OLD NEW`"),
        CannotExport(_) => (
            EINVAL,
            "end the name in .md, .html, .svg, .mmd, .puml or the extension of a map, such as .xmind",
        ),
        CannotImport(_) => {
            (EINVAL, "name a .md, .mmd, .puml or a map, such as a .xmind, .mm or .opml")
        }
        Markdown(_) => (
            EINVAL,
            "mend that in the file, which must be Markdown or a mind map of Mermaid or PlantUML, in UTF-8",
        ),
        CopyStays(cause) => (of_library(cause).0, "remove one of the two copies"),
        NotEmpty => (ENOTEMPTY, "use `rm -r` to delete a map with its nodes"),
        NothingToUndo => (
            EINVAL,
            "undo takes back only changes made through mindfs, and under a name only its own unless you add --by; see `mindfs log MAP` and `mindfs restore MAP REV`",
        ),
        ClockWasWrong => (
            EINVAL,
            "find the changes with `mindfs log MAP`, and take each back with `mindfs undo MAP REV`",
        ),
        MergeOtherFormat(..) => {
            (EINVAL, "`mindfs import` and `mindfs cp` copy nodes from one format to another")
        }
        OutlineOfACopy => (ESTALE, "join the two with `mindfs merge MAP COPY`"),
        Thinned | UnknownRevision(_) | NotOurs(_) => {
            (EINVAL, "`mindfs log MAP` lists the versions that are kept")
        }
        Vanished => (
            ESTALE,
            "`mindfs log MAP` lists its versions, and `mindfs restore MAP REV` brings one back",
        ),
    }
}

fn of_document(error: &document::Error) -> (i32, &'static str) {
    use document::Error::*;
    match error {
        Damaged(_) => (EIO, REPAIR),
        Unsupported { hint, .. } => (EIO, hint),
        document::Error::ReadOnly { hint, .. } => (EROFS, hint),
        NoHome { hint, .. } => (EPERM, hint),
        WouldLose { .. } => {
            (EPERM, "`mindfs cp`, `export` and `import` go on without that if you add --lossy")
        }
        TooLarge => (EFBIG, SPLIT),
        TooDeep => (EMLINK, "move the branch nearer to its main node"),
        // Not ENOSPC, which would send people looking for a full disk.
        TooManyNodes => (EFBIG, SPLIT),
        TooLong { .. } => (EFBIG, "make it smaller, or spread it over several nodes"),
        NodeGone | ConnectionGone => (ESTALE, "another program deleted it; list the folder again"),
        MoveIntoItself => (EINVAL, "choose a parent outside the branch"),
        SelfConnection => (EINVAL, "link to another node"),
        AlreadyConnected { .. } => (EEXIST, "rename that link with `mv` to change its label"),
        Deadlock(_) => (ELOOP, "remove one of those dependencies first, or use another label"),

        BadDeadline(_) => (
            EINVAL,
            "write a date with the year first or with the month's name, and a time in whole minutes, as in due:2027-01-15T17:00",
        ),
        BadTagName(_) => (EINVAL, "use one line of at most 255 bytes"),
        NoSuchTag(_) => (ENOENT, "list .mindfs/tags in the map's folder"),
        TagExists(_) => (EEXIST, "choose another name"),
        NotALeaf => (EINVAL, "write it to a task below; a parent takes todo, done or nothing"),
        Claimed { .. } => (
            EEXIST,
            "take another task from .mindfs/ready; if this one was abandoned, write `todo` to it and claim it again",
        ),
        Closed { .. } => (
            EEXIST,
            "take another task from .mindfs/ready; to reopen this one, write `todo` to it and claim it again",
        ),
        Assigned { .. } => (
            EEXIST,
            "take another task from .mindfs/ready; to take this one over, write your name to its .mindfs/assignee and claim it again",
        ),
        NotAnImage => (EINVAL, "convert it to PNG or JPEG; MindNode also takes PDF, and XMind SVG"),
        WouldCutConnection { .. } => {
            (EPERM, "remove that connection first, or move a branch that holds both of its ends")
        }
        Conflict(_) | Merge { .. } => (
            ESTALE,
            "nothing was changed; compare with `mindfs diff`, then edit by hand or use `mindfs restore MAP REV`",
        ),
    }
}

fn of_store(error: &store::Error) -> (i32, &'static str) {
    use store::Error::*;
    match error {
        Io { cause, .. } => match cause.raw_os_error().unwrap_or(EIO) {
            errno @ (EACCES | EPERM) => (errno, CONSENT),
            errno @ (ENOSPC | libc::EDQUOT) => (errno, MAKE_ROOM),
            EROFS => (EROFS, "the disk is read-only; copy the map to one that is not"),
            ENOENT => (ESTALE, "another program moved or deleted it; list the folder again"),
            EEXIST => (EEXIST, "choose another name"),
            ENOTEMPTY => {
                (ENOTEMPTY, "it holds maps, or files that mindfs does not show; move those first")
            }
            ENAMETOOLONG => (ENAMETOOLONG, "use a shorter name"),
            libc::EDEADLK => of_store(&NotDownloaded),
            _ => (EIO, "run `mindfs doctor`"),
        },
        Damaged(_) => (EIO, REPAIR),
        TooLarge(_) => (EFBIG, SPLIT),
        NextFormat => (
            EIO,
            "mindfs reads MindNode Classic's files; Next is reported to export in Classic's format, so try that first; or export the map as Markdown, and write that to the map.md of a new map",
        ),
        Encrypted => (EIO, "remove its password in the app that made it"),
        NotDownloaded => (EIO, "open it in MindNode, or choose Download Now in Finder"),
        Locked(_) | Overtaken => (EBUSY, "try again shortly"),
        Full(_) => (ENOSPC, MAKE_ROOM),
        HistoryDamaged { .. } => (EIO, "move that folder aside, and a new history begins"),
        HistoryTooNew { .. } => (EIO, "upgrade mindfs, or pass another --state"),
    }
}
