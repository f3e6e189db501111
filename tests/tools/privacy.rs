//! What the VM leaves in `/tmp`, and who can reach it.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;

use crate::watched::{CUPPING, Watched, eventually};

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::symlink_metadata(path).unwrap().mode() & 0o777
}

fn sockets(watched: &Watched) -> usize {
    let targets =
        fs::read_dir(format!("/proc/{}/fd", watched.id)).unwrap().flatten().flat_map(|it| fs::read_link(it.path()));
    targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count()
}

fn signal(watched: &Watched, name: &str) {
    assert!(Command::new("kill").args([name, &watched.id]).status().unwrap().success());
}

#[test]
fn files_are_private_and_go_at_exit() {
    let mut watched = Watched::start(Command::new("sh").args(["-c", "umask 0; exec \"$0\" java \"$@\"", CUPPING]), "");
    eventually(|| watched.counter_file().exists());
    let inherited = sockets(&watched);
    assert!(!watched.socket().exists());
    watched.ask("jcmd PID GC.heap_dump dump");
    assert_eq!([watched.socket(), watched.counter_file(), watched.folder.path().join("dump")].map(mode), [0o600; 3]);
    eventually(|| sockets(&watched) == inherited + 1);

    // Cleaners of `/tmp` do this to programs that run for days.
    fs::remove_file(watched.socket()).unwrap();
    watched.ask("jcmd PID VM.uptime");
    signal(&watched, "-TERM");
    watched.finish();
    assert!(!watched.socket().exists() && !watched.counter_file().exists());
}

#[test]
fn planted_links_are_not_followed() {
    // The shell knows the id that the VM will have.
    let script = "echo precious > victim; folder=/tmp/hsperfdata_$(id -un); mkdir -p -m 755 $folder
                  for link in $folder/$$ /tmp/.java_pid$$ /tmp/.java_pid$$.tmp; do ln -sf \"$PWD/victim\" $link; done
                  exec \"$0\" java \"$@\"";
    let watched = Watched::start(Command::new("sh").args(["-c", script, CUPPING]), "");
    let victim = watched.folder.path().join("victim");
    let victim_mode = mode(&victim);
    symlink(&victim, watched.folder.path().join("dump")).unwrap();
    eventually(|| fs::symlink_metadata(watched.counter_file()).is_ok_and(|it| it.is_file()));
    assert!(watched.ask("jcmd PID GC.heap_dump dump").contains("Unable to create dump: File exists"));
    assert!(watched.ask("jcmd PID GC.heap_dump -overwrite dump").contains("Heap dump file created"));
    assert_eq!((fs::read_to_string(&victim).unwrap().as_str(), mode(&victim)), ("precious\n", victim_mode));
}

#[test]
fn bad_requests_cost_only_their_own_answer() {
    let watched = Watched::ours("-XX:+StartAttachListener");
    let request = |bytes: &[u8]| {
        let (mut stream, mut answer) = (UnixStream::connect(watched.socket()).unwrap(), String::new());
        // The VM may hang up at any point.
        let _ = stream.write_all(bytes).and_then(|()| stream.shutdown(std::net::Shutdown::Write));
        let _ = stream.read_to_string(&mut answer);
        answer
    };
    assert_eq!(request(b"1\0jcmd"), "");
    assert_eq!(request(&[b'1'; 1 << 20]), "");
    assert_eq!(request(b"9\0jcmd\0\0\0\0"), "101\n");
    assert_eq!(request(b"1\0dance\0\0\0\0"), "-1\nOperation dance not recognized!\n");
    assert!(request(b"1\0load\0instrument\0false\0agent.jar\0").contains("no support for JVMTI and Java agents"));
    assert_eq!(request(b"1\0printflag\0MaxHeapSize\0\0\0"), "0\n-XX:MaxHeapSize=67108864\n");
}

#[test]
fn a_forgotten_request_does_not_hide_thread_dumps() {
    let mut watched = Watched::ours("-XX:+StartAttachListener");
    fs::write(watched.folder.path().join(format!(".attach_pid{}", watched.id)), "").unwrap();
    signal(&watched, "-QUIT");
    assert!(watched.next_lines(2).contains("Full thread dump"));
}

#[test]
fn flags_turn_it_all_off() {
    let mut watched = Watched::ours("-XX:+DisableAttachMechanism -XX:-UsePerfData");
    let refusal = watched.attempt("jcmd -J-Dsun.tools.attach.attachTimeout=1000 PID VM.uptime");
    assert!(!refusal.succeeded() && !watched.socket().exists() && !watched.counter_file().exists());
    assert!(watched.finish().contains("Full thread dump"));
}
