//! The flag `--by`.

use crate::library::Author;

#[derive(clap::Args)]
pub struct By {
    /// Only the changes that were made under this name
    #[arg(long, value_name = "NAME", value_parser = Author::new)]
    pub by: Option<Author>,
}
