//! One block of a message digest, for which processors have instructions.

use cupping_vm::{KnownField, Object, Primitive, known_classes, known_fields};

use super::range;

known_classes! {
    SHA_1 = "sun/security/provider/SHA";
    SHA_256 = "sun/security/provider/SHA2";
    SHA_512 = "sun/security/provider/SHA5";
}

known_fields! {
    STATE_1 = SHA_1, "state";
    STATE_256 = SHA_256, "state";
    STATE_512 = SHA_512, "state";
}

fn state<'a, T: Primitive, const N: usize>(digest: Object, field: &'static KnownField) -> Option<&'a mut [T; N]> {
    digest.get_ref(field)?.elements().try_into().ok()
}

fn block<const N: usize>(bytes: Object, start: i32) -> Option<[u8; N]> {
    range(bytes, start, N as i32)?.try_into().ok()
}

pub fn sha_1(digest: Object, bytes: Object, start: i32) -> Option<()> {
    sha1::compress(state(digest, &STATE_1)?, &[block::<64>(bytes, start)?.into()]);
    Some(())
}

pub fn sha_256(digest: Object, bytes: Object, start: i32) -> Option<()> {
    sha2::compress256(state(digest, &STATE_256)?, &[block::<64>(bytes, start)?.into()]);
    Some(())
}

pub fn sha_512(digest: Object, bytes: Object, start: i32) -> Option<()> {
    sha2::compress512(state(digest, &STATE_512)?, &[block::<128>(bytes, start)?.into()]);
    Some(())
}
