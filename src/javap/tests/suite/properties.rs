//! What holds for every file, however damaged.

use cupping_classfile::builder::ClassBuilder;
use cupping_classfile::{ClassFile, FormatOptions, check_format, mutf8};
use cupping_javap::snapshot::{Dump, Report, Snapshot};
use cupping_javap::{Keep, ListingOptions, disassemble, dump, list};
use cupping_verifier::{ClassFileHierarchy, compute_frames, verify_class};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::damage::Damager;
use crate::{LISTED, assemble, jdk_class, name_of};

/// A fixture with some bytes overwritten, after damage that keeps its structure.
fn damaged_class() -> impl Strategy<Value = Vec<u8>> {
    (any::<Index>(), any::<u64>(), prop::collection::vec(any::<(Index, u8)>(), 0..4)).prop_map(
        |(class, seed, edits)| {
            let mut bytes = Damager::new(seed).damage(class.get::<Vec<u8>>(&LISTED));
            for (position, byte) in edits.into_iter().take(bytes.len()) {
                *position.get_mut(&mut bytes) = byte;
            }
            bytes
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn writing_what_was_read_gives_the_same_bytes(bytes in damaged_class()) {
        if let Ok((class, rest)) = ClassFile::parse_prefix(&bytes) {
            prop_assert_eq!([&ClassBuilder::from(&class).to_bytes()?, rest].concat(), &bytes[..]);
        }
    }

    #[test]
    fn assembling_what_was_disassembled_gives_the_same_bytes(bytes in damaged_class()) {
        prop_assert_eq!(assemble(&disassemble(&bytes))?, bytes);
    }

    #[test]
    fn checking_verifying_and_listing_never_panic(bytes in damaged_class()) {
        let parsed = ClassFile::parse_prefix(&bytes);
        let listing = list(&bytes, ListingOptions { code: true, constants: true, ..ListingOptions::default() }, None);
        prop_assert_eq!(listing.is_ok(), parsed.is_ok());
        let _ = dump(&bytes);
        if let Ok((class, _)) = parsed {
            let hierarchy = &mut ClassFileHierarchy::new(jdk_class);
            let _ = check_format(&class, FormatOptions::default());
            let _ = verify_class(&class, hierarchy);
            let _ = compute_frames(&mut ClassBuilder::from(&class), hierarchy);
        }
    }

    #[test]
    fn a_diff_accounts_for_every_line(saved in damaged_class(), current in damaged_class(), keeps: [bool; 3]) {
        let keep = Keep { offsets: keeps[0], frames: keeps[1], debug: keeps[2], pool: false };
        let [saved, current] = [saved, current].map(|class| {
            let neighbours = LISTED.iter().filter(|other| name_of(other).starts_with("Members"));
            Snapshot::from_iter([&class].into_iter().chain(neighbours).filter_map(|it| Dump::new(it, None, keep).ok()))
        });
        let changes = current.changes_from(&saved);
        prop_assert_eq!(Report::new(&changes, current.class_count()).summary().is_empty(), changes.is_empty());
        for change in changes {
            let lines = |snapshot: &Snapshot| snapshot.files().find(|it| it.0 == change.path).map_or(0, |it| it.1.lines().count());
            let count = |sign| change.diff.lines().skip(2).filter(|line| line.starts_with(sign)).count();
            prop_assert_eq!(lines(&saved) + count('+'), lines(&current) + count('-'));
        }
    }

    #[test]
    fn modified_utf8_keeps_any_code_units(units in any::<Vec<u16>>()) {
        let bytes = mutf8::from_utf16(units.iter().copied());
        prop_assert!(mutf8::is_valid(&bytes, false));
        prop_assert_eq!(mutf8::lossy(&bytes), String::from_utf16_lossy(&units));
        prop_assert_eq!(mutf8::to_utf16(&bytes), units);
    }
}
