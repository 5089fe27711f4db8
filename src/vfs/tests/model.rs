//! Random operations, outside saves and undo among them, against the reference model.

use super::*;
use crate::library::Reach;
use crate::model::{self, Outcome, Subject};

impl Subject for Rig {
    fn package(&self) -> PathBuf {
        self.package("M")
    }

    fn attempt(&self, action: model::Action<'_>) -> Outcome {
        let (paths, at) = (self.paths(), |path: &str| format!("M/{path}"));
        let result = match action {
            model::Action::Mkdir(path) => paths.mkdir(&at(path)),
            model::Action::Write(path, text) => self.echo(&at(path), text),
            model::Action::Append(path, text) => self.append(&at(path), text),
            model::Action::Rename(from, to) => self.rename(&at(from), &at(to)),
            model::Action::Link(target, path) => paths.symlink(target, &at(path)),
            model::Action::RemoveTree(path) => self.remove_all(&at(path)),
            model::Action::CopyMap(name, way) => {
                super::copying::copy(self, "M", name, &mut fastrand::Rng::with_seed(way));
                Ok(())
            }
            model::Action::Undo => {
                self.map("M").undo(None, Reach::Change, None).map(drop).map_err(Error::from)
            }
        };
        result.map_err(|error| error.to_string())
    }

    fn let_time_pass(&self) {
        self.pass(2.0);
    }

    fn list(&self, path: &str) -> Vec<String> {
        self.ls(&format!("M/{path}"))
    }

    fn read(&self, path: &str) -> String {
        self.read(&format!("M/{path}"))
    }
}

#[test]
fn random_sequences_agree_with_the_model() {
    for seed in crate::cases(200) {
        let rig = Rig::with(fixture::Kind::Folder, model::start(seed));
        let end = model::run(&rig, seed, 12, false);
        end.check(&rig.again(Policy::ReadOnly))
            .unwrap_or_else(|fault| panic!("seed {seed}, loaded again: {fault}"));
    }
}

#[test]
fn random_sequences_agree_with_the_model_under_append_only() {
    for seed in crate::cases(100) {
        let rig = Rig::with(fixture::Kind::Folder, model::start(seed)).again(Policy::AppendOnly);
        model::run(&rig, seed, 20, true);
    }
}
