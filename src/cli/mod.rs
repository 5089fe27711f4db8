//! The command: one file a subcommand. Help, completions and the man page all come from here.

mod allocator;
mod by;
mod cat;
mod completions;
mod cp;
mod diff;
mod doctor;
mod draft;
mod export;
mod failure;
mod git;
mod import;
mod ln;
mod log;
mod lossy;
mod ls;
mod man;
mod merge;
mod mkdir;
mod mount;
mod mounted;
mod mounting;
mod mv;
mod new;
mod nfs_server;
mod open;
mod options;
mod output;
mod reapply;
mod restore;
mod rm;
mod running;
mod search;
mod seat;
mod service;
mod show;
mod since;
mod skill;
mod tree;
mod undo;
mod unmount;
mod upgrade;
mod watch;
mod workplace;
mod write;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::{Failure, Result};
use options::Options;

/// Read and write MindNode, XMind and Freeplane mind maps as folders and files
///
/// Nodes are folders; text, note, task and tags are files; symlinks are connections. Every write is
/// backed up and saved atomically. Start with `mindfs mount`, then read ~/MindMaps/README.md.
#[derive(Parser)]
#[command(name = "mindfs", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    Mount(mount::Mount),
    Unmount(unmount::Unmount),
    Open(open::Open),
    Search(search::Search),
    Ls(ls::Ls),
    Cat(cat::Cat),
    Write(write::Write),
    Mkdir(mkdir::Mkdir),
    Mv(mv::Mv),
    Cp(cp::Cp),
    Rm(rm::Rm),
    Ln(ln::Ln),
    New(new::New),
    Import(import::Import),
    Export(export::Export),
    Upgrade(upgrade::Upgrade),
    Log(log::Log),
    Diff(diff::Diff),
    Show(show::Show),
    Undo(undo::Undo),
    Restore(restore::Restore),
    Reapply(reapply::Reapply),
    Merge(merge::Merge),
    Draft(draft::Draft),
    Git(git::Git),
    Watch(watch::Watch),
    Doctor(doctor::Doctor),
    Service(service::Service),
    Skill(skill::Skill),
    Completions(completions::Completions),
    Man(man::Man),
    #[command(hide = true)]
    NfsServer(nfs_server::NfsServer),
}

/// Runs `mindfs` with this process's arguments, so that the binary is one line.
pub fn run() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("MINDFS_LOG", "mindfs=warn"))
        .init();
    allocator::tune();
    let result = match command {
        Command::Mount(command) => command.run(&options),
        Command::Unmount(command) => command.run(),
        Command::Open(command) => command.run(&options),
        Command::Search(command) => command.run(&options),
        Command::Ls(command) => command.run(&options),
        Command::Cat(command) => command.run(&options),
        Command::Write(command) => command.run(&options),
        Command::Mkdir(command) => command.run(&options),
        Command::Mv(command) => command.run(&options),
        Command::Cp(command) => command.run(&options),
        Command::Rm(command) => command.run(&options),
        Command::Ln(command) => command.run(&options),
        Command::New(command) => command.run(&options),
        Command::Import(command) => command.run(&options),
        Command::Export(command) => command.run(&options),
        Command::Upgrade(command) => command.run(&options),
        Command::Log(command) => command.run(&options),
        Command::Diff(command) => command.run(&options),
        Command::Show(command) => command.run(&options),
        Command::Undo(command) => command.run(&options),
        Command::Restore(command) => command.run(&options),
        Command::Reapply(command) => command.run(&options),
        Command::Merge(command) => command.run(&options),
        Command::Draft(command) => command.run(&options),
        Command::Git(command) => command.run(&options),
        Command::Watch(command) => command.run(&options),
        Command::Doctor(command) => command.run(&options),
        Command::Service(command) => command.run(&options),
        Command::Skill(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
        Command::NfsServer(command) => command.run(&options),
    };
    match result {
        Ok(()) | Err(Failure::PipeClosed) => ExitCode::SUCCESS,
        Err(Failure::Refused { cause, hint }) => {
            output::note(format_args!("mindfs: {cause}\n  hint: {hint}"));
            ExitCode::FAILURE
        }
    }
}
