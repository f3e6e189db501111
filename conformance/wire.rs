//! Numbers and byte strings as Java's `DataInputStream` and `DataOutputStream` have them: big-endian, and a length first.

use std::io::{self, Read};

use crate::process::OUTPUT_LIMIT;

pub(crate) fn write_length(out: &mut Vec<u8>, length: usize) {
    out.extend(i32::try_from(length).expect("a case is far below 2 GiB").to_be_bytes());
}

pub(crate) fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_length(out, bytes.len());
    out.extend(bytes);
}

pub(crate) fn read_int(input: &mut impl Read) -> io::Result<i32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes)?;
    Ok(i32::from_be_bytes(bytes))
}

pub(crate) fn read_bytes(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = read_int(input)?.cast_unsigned();
    if u64::from(length) > OUTPUT_LIMIT {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length as usize];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
