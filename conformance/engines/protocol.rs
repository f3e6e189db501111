//! The messages between [`DriverEngine`](super::DriverEngine) and `Driver.java`.
//!
//! Numbers are big-endian `int`s, and byte strings have their length in front. A request is the
//! main class, the arguments and the classes. A reply is a marker, a status and two streams. The
//! marker lets a reader skip whatever the JVM itself prints, such as an agent's banner or a log.

use std::io::{self, BufRead, Read};

use crate::process::OUTPUT_LIMIT;
use crate::{Case, End, Outcome};

const MARKER: &[u8] = b"\0cupping\n";

pub fn write_request(out: &mut Vec<u8>, case: &Case) {
    write_bytes(out, case.main.as_bytes());
    write_length(out, case.arguments.len());
    case.arguments.iter().for_each(|argument| write_bytes(out, argument.as_bytes()));
    write_length(out, case.classes.len());
    for class in &case.classes {
        write_bytes(out, class.name.as_bytes());
        write_bytes(out, &class.bytes);
    }
}

fn write_length(out: &mut Vec<u8>, length: usize) {
    out.extend(i32::try_from(length).expect("a case is far below 2 GiB").to_be_bytes());
}

fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write_length(out, bytes.len());
    out.extend(bytes);
}

/// Fails at the end of the stream.
pub fn read_reply(input: &mut impl BufRead) -> io::Result<Outcome> {
    let mut line = Vec::new();
    while !line.ends_with(MARKER) {
        line.clear();
        if input.take(OUTPUT_LIMIT).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let end = End::Exit(read_int(input)?);
    Ok(Outcome { stdout: read_bytes(input)?, stderr: read_bytes(input)?, end })
}

fn read_int(input: &mut impl Read) -> io::Result<i32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes)?;
    Ok(i32::from_be_bytes(bytes))
}

fn read_bytes(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = read_int(input)?.cast_unsigned();
    if u64::from(length) > OUTPUT_LIMIT {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length as usize];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_before_a_reply_is_skipped() {
        let mut input = &b"[gc] log\nno newline\0cupping\n\0\0\0\x01\0\0\0\x02ok\0\0\0\0"[..];
        assert_eq!(
            read_reply(&mut input).unwrap(),
            Outcome { stdout: b"ok".into(), stderr: vec![], end: End::Exit(1) }
        );
        assert!(read_reply(&mut input).is_err());
    }

    #[test]
    fn a_wild_length_is_refused() {
        assert!(read_reply(&mut &b"\0cupping\n\0\0\0\0\xff\xff\xff\xff"[..]).is_err());
    }
}
