//! A user's own program, as the tool makes it.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::PathBuf;

use tempfile::TempDir;

use super::{Transform, tool};
use crate::javac::scratch_folder;
use crate::{Error, Result};

const CLASS_PATH_OPTIONS: [&str; 4] = ["-cp", "-classpath", "--class-path", "-jar"];

impl Transform {
    /// `java`'s arguments, with the jar or the first entry of the class path replaced by what the tool makes of it. The
    /// other entries are the tool's library. The result lasts as long as the folder does.
    pub fn program(&self, arguments: &[OsString]) -> Result<(Vec<OsString>, TempDir)> {
        let option = arguments.iter().position(|word| CLASS_PATH_OPTIONS.iter().any(|option| word == option));
        let place = option.map(|place| place + 1).filter(|&place| place < arguments.len()).ok_or(Error::NoClassPath)?;
        let mut path: Vec<PathBuf> = match arguments[place - 1] == "-jar" {
            true => vec![arguments[place].clone().into()],
            false => split_paths(&cupping_classpath::expand_wildcards(&arguments[place])).collect(),
        };
        let scratch = scratch_folder()?;
        let join = |paths: &[PathBuf]| join_paths(paths).map_err(std::io::Error::other);
        // A tool may refuse an empty path, but not an empty folder.
        let nothing = tempfile::tempdir_in(scratch.path())?;
        let library = if path.len() > 1 { join(&path[1..])? } else { nothing.path().into() };
        let entries = tool::read_entries(path.first().ok_or(Error::NoClassPath)?)?;
        path[0] =
            tool::run(&self.command, &entries, &library, scratch.path())?.map_err(|outcome| self.broken(&outcome))?;
        if path[0].is_dir() {
            let jar = scratch.path().join("packed.jar");
            tool::write_jar(&tool::read_entries(&path[0])?, &jar)?;
            path[0] = jar;
        }
        let mut arguments = arguments.to_vec();
        arguments[place] = join(&path)?;
        Ok((arguments, scratch))
    }
}
