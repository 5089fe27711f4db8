//! The `mindfs` command.

fn main() -> std::process::ExitCode {
    mindfs::run()
}
