//! The app's own tasks: an extension of a topic, which is a check box or has a plan with dates.
//!
//! XMind 8's is in a real file. The keys of today's are only reported, by the project apeyroux/mcp-xmind.

use std::collections::HashSet;

use jiff::civil::{Date, Time};
use jiff::{Timestamp, ToSpan};

use super::XMind;
use crate::document::{Arrival, Deadline, Format, More, NodeId, Plan, Result, Task};
use crate::formats::shared::{Item, Source, Syntax};

const EXTENSIONS: &[&str] = &["extensions"];
const DEPENDENCIES: &[&str] = &["content", "dependencies"];
/// What the extension has that is a fact of its topic.
const FACTS: [&str; 4] = ["status", "due", "end-date", "dependencies"];

pub fn is_a_task(extension: Item<'_>) -> bool {
    ["org.xmind.ui.task", "org.xmind.ui.taskInfo"]
        .iter()
        .any(|name| extension.has("provider", name))
        && extension.list(&["content"]).next().is_some()
}

pub fn task_extension(topic: Item<'_>) -> Option<Item<'_>> {
    topic.list(EXTENSIONS).find(|&extension| is_a_task(extension))
}

/// The progress of a finished task. XMind 8 counts in percent.
fn whole(syntax: Syntax) -> f64 {
    if syntax == Syntax::Json { 1.0 } else { 100.0 }
}

pub fn state(extension: Item<'_>) -> Task {
    let progress = extension
        .get(&["content", "progress"])
        .and_then(|number| number.parse().ok())
        .unwrap_or(0.0);
    let is_finished = progress >= whole(extension.syntax());
    match extension.get(&["content", "status"]).map_or(is_finished, |status| status == "done") {
        true => Task::Done,
        false if progress > 0.0 && !is_finished => Task::Doing,
        false => Task::Todo,
    }
}

/// Has the extension say as much of the state as it can. With no task, it goes.
pub fn set_state(topic: &mut Source, task: Option<Task>) -> Result<()> {
    let Some(task) = task else { return topic.remove(EXTENSIONS, is_a_task) };
    topic.edit_each(EXTENSIONS, is_a_task, |extension| {
        let (syntax, is_under_way) =
            extension.read(|own| (own.syntax(), state(own) == Task::Doing))?;
        let is_a_box = extension.get(&["content", "status"]).is_some();
        if is_a_box {
            extension
                .put(&["content", "status"], Some(if task.is_open() { "todo" } else { "done" }))?;
        }
        if is_a_box && extension.get(&["content", "progress"]).is_none()
            || is_under_way && task == Task::Doing
        {
            return Ok(());
        }
        let part = match task {
            Task::Todo => 0.0,
            Task::Doing => 0.5,
            Task::Done | Task::Dropped => 1.0,
        };
        let progress = (part * whole(syntax)).to_string();
        match syntax {
            Syntax::Json => extension.put_item(&["content", "progress"], Some(&progress)),
            Syntax::Xml => extension.put(&["content", "progress"], Some(&progress)),
        }
    })
}

fn due(content: Item<'_>) -> Option<Deadline> {
    if let Some(milliseconds) = content.get(&["due"]) {
        return Timestamp::from_millisecond(milliseconds.parse().ok()?).ok().map(Deadline::at);
    }
    let date = |name: &str| content.get(&[name])?.get(..10)?.parse::<Date>().ok();
    let last_day = || {
        let days: i16 = content.get(&["duration"])?.strip_suffix('d')?.parse().ok()?;
        date("start-date")?.checked_add((days.max(1) - 1).days()).ok()
    };
    Some(Deadline(date("end-date").or_else(last_day)?.to_datetime(Time::MAX)))
}

/// Whether a dependency has one task start only when the other has finished.
fn blocks(dependency: &Item<'_>) -> bool {
    dependency.attribute("type").is_none_or(|kind| kind == "FS")
}

/// What the extension holds beyond its facts.
pub fn more(extension: Item<'_>) -> Option<More> {
    let is_plain_progress =
        |item: Item<'_>| item.name() == "progress" && state(extension) != Task::Doing;
    let others = extension
        .list(&["content"])
        .filter(|&item| !FACTS.contains(&item.name()) && !is_plain_progress(item));
    let loose = extension.list(DEPENDENCIES).filter(|dependency| !blocks(dependency));
    let said = |item: Item<'_>| {
        let words = item.words(&["id"]);
        let start = words
            .parse()
            .ok()
            .and_then(|time| Timestamp::from_millisecond(time).ok())
            .filter(|_| item.name() == "start");
        format!(
            "{}: {}",
            Some(item.name()).filter(|name| !name.is_empty()).unwrap_or("dependency"),
            start.map_or(words, |time| Deadline::at(time).to_string())
        )
    };
    let text = others.chain(loose).map(said).collect::<Vec<_>>().join(", ");
    (!text.is_empty()).then(|| More::new("the dates and other details of planned tasks", text))
}

impl XMind {
    pub(super) fn plan(&self, topic: Item<'_>) -> Option<Box<Plan>> {
        let extension = task_extension(topic)?;
        let awaited = extension
            .list(DEPENDENCIES)
            .filter(blocks)
            .filter_map(|dependency| dependency.attribute("id"));
        let plan = Plan {
            due: due(extension.at(&["content"])?),
            waits_for: awaited.map(|id| self.id_of(&id)).collect(),
        };
        (plan != Plan::default()).then(|| plan.into())
    }

    /// Has each dependency name the topic that `new` gives, or go if that gives none.
    fn follow_dependencies(
        &self,
        topic: &mut Source,
        new: impl Fn(NodeId) -> Option<NodeId>,
    ) -> Result<()> {
        topic.edit_each(EXTENSIONS, is_a_task, |extension| {
            extension.change(DEPENDENCIES, |item| {
                let mut dependency = Source::new(self.0, item.raw());
                let Some(old) = item.attribute("id").map(|id| self.id_of(&id)) else {
                    return Ok(Some(dependency.text));
                };
                let Some(id) = new(old) else { return Ok(None) };
                if id != old {
                    dependency.put(&["@id"], Some(&self.stored(id)))?;
                }
                Ok(Some(dependency.text))
            })
        })
    }

    pub(super) fn repoint_dependencies(
        &self,
        topic: &mut Source,
        arrival: &Arrival<'_>,
    ) -> Result<()> {
        self.follow_dependencies(topic, |old| {
            let stays_behind = arrival.node(old).is_none() && !arrival.is_at_home;
            if let Some(awaited) = arrival.source.get(old).filter(|_| stays_behind) {
                arrival.lose(More::new("dependencies on tasks that stay behind", awaited.title()));
            }
            (!stays_behind).then(|| arrival.node(old).unwrap_or(old))
        })
    }

    pub(super) fn forget_dependencies(
        &self,
        topic: &mut Source,
        removed: &HashSet<NodeId>,
    ) -> Result<()> {
        self.follow_dependencies(topic, |old| (!removed.contains(&old)).then_some(old))
    }
}
