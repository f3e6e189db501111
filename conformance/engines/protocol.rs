//! The messages between [`DriverEngine`](super::DriverEngine) and `Driver.java`.
//!
//! Numbers are big-endian `int`s, and byte strings have their length in front. A request is the
//! main class, the arguments and the classes. A reply is a marker, a status and two streams. The
//! marker lets a reader skip whatever the JVM itself prints, such as an agent's banner or a log.

use std::io::{self, BufRead, Read};

use crate::process::OUTPUT_LIMIT;
use crate::wire::{read_bytes, read_int, write_bytes, write_length};
use crate::{Case, Class, End, Outcome};

const MARKER: &[u8] = b"\0cupping\n";

/// The driver's input for some cases.
pub(crate) fn requests(cases: &[&Case]) -> Vec<u8> {
    let mut out = Vec::new();
    cases.iter().for_each(|case| write_request(&mut out, case));
    out
}

/// The cases in a driver's input, each without its flags.
pub(crate) fn read_requests(mut input: &[u8]) -> io::Result<Vec<Case>> {
    let mut cases = Vec::new();
    while !input.is_empty() {
        let mut case = Case { main: read_text(&mut input)?, ..Case::default() };
        for _ in 0..read_int(&mut input)? {
            case.arguments.push(read_text(&mut input)?);
        }
        for _ in 0..read_int(&mut input)? {
            case.classes.push(Class { name: read_text(&mut input)?, bytes: read_bytes(&mut input)? });
        }
        cases.push(case);
    }
    Ok(cases)
}

fn write_request(out: &mut Vec<u8>, case: &Case) {
    write_bytes(out, case.main.as_bytes());
    write_length(out, case.arguments.len());
    case.arguments.iter().for_each(|argument| write_bytes(out, argument.as_bytes()));
    write_length(out, case.classes.len());
    for class in &case.classes {
        write_bytes(out, class.name.as_bytes());
        write_bytes(out, &class.bytes);
    }
}

/// Fails at the end of the stream. What comes before a reply is added to `noise`.
pub fn read_reply(input: &mut impl BufRead, noise: &mut Vec<u8>) -> io::Result<Outcome> {
    while !noise.ends_with(MARKER) {
        if noise.len() as u64 > OUTPUT_LIMIT {
            noise.clear();
        }
        if input.take(OUTPUT_LIMIT).read_until(b'\n', noise)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let end = End::Exit(read_int(input)?);
    Ok(Outcome::new(read_bytes(input)?, read_bytes(input)?, end))
}

fn read_text(input: &mut impl Read) -> io::Result<String> {
    String::from_utf8(read_bytes(input)?).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_before_a_reply_is_skipped() {
        let mut input = &b"[gc] log\nno newline\0cupping\n\0\0\0\x01\0\0\0\x02ok\0\0\0\0"[..];
        assert_eq!(read_reply(&mut input, &mut Vec::new()).unwrap(), Outcome::new("ok", "", End::Exit(1)));
        assert!(read_reply(&mut input, &mut Vec::new()).is_err());
    }

    #[test]
    fn a_wild_length_is_refused() {
        assert!(read_reply(&mut &b"\0cupping\n\0\0\0\0\xff\xff\xff\xff"[..], &mut Vec::new()).is_err());
    }
}
