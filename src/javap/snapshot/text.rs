//! The text of a saved dump: its first line, and what editors may do to it without changing it.

use crate::Keep;

pub(super) const MARK: &str = "// cupping snapshot, format ";

/// A whole file, with the first line that this version would write and no blank space at any end.
#[derive(PartialEq, Eq)]
pub(super) struct SavedText {
    pub keep: Keep,
    pub text: String,
}

impl SavedText {
    pub fn new(keep: Keep, dump: &str) -> Self {
        let mut text = first_line(keep) + "\n";
        text.reserve_exact(dump.len() + 1);
        for line in dump.trim_ascii_end().split('\n') {
            text.extend([line.trim_ascii_end(), "\n"]);
        }
        Self { keep, text }
    }

    /// `None` for a file that is not ours.
    pub fn parse(file: &str) -> Result<Option<Self>, String> {
        let file = file.trim_start_matches('\u{feff}');
        let (first, dump) = file.split_once('\n').unwrap_or((file, ""));
        let first = first.trim_ascii_end();
        let keep = match first.strip_prefix(MARK) {
            None => return Ok(None),
            Some("1") => Keep { pool: dump.lines().any(|line| line.trim_end() == "Constant pool:"), ..Keep::ALL },
            Some(format) => every_keep().find(|&keep| first_line(keep) == first).ok_or_else(|| {
                format!("it has format {format}, and this version of cupping knows only formats 1 and 2")
            })?,
        };
        Ok(Some(Self::new(keep, dump)))
    }
}

fn first_line(keep: Keep) -> String {
    let offsets = if keep.offsets { "offsets" } else { "labels" };
    let [frames, debug] = [keep.frames, keep.debug].map(|is_kept| if is_kept { "" } else { "no " });
    let pool = if keep.pool { ", constant pool" } else { "" };
    format!("{MARK}2: {offsets}, {frames}frames, {debug}debug tables{pool}")
}

fn every_keep() -> impl Iterator<Item = Keep> {
    let from_bits =
        |bits: u8| Keep { offsets: bits & 1 != 0, frames: bits & 2 != 0, debug: bits & 4 != 0, pool: false };
    (0..8).map(from_bits).chain([Keep::ALL])
}
