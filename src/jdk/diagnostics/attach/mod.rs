//! The attach mechanism, through which `jcmd`, `jstack`, `jmap`, `jinfo` and `jconsole` reach the VM.
//!
//! A tool creates `.attach_pidPID` and sends SIGQUIT. Only then does the VM listen, on the socket `/tmp/.java_pidPID`.
//! A request is five strings that each end in a zero: the version, the operation and three arguments. The answer is a
//! status on a line, then the output.

mod operations;

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cupping_vm::{Handle, JResult, Thread};
use parking_lot::Mutex;

use crate::launch;
use crate::own_files::{self, TEMPORARY_FOLDER, owner};

const VERSION: &str = "1";
const FAILED: i32 = -1;
const BAD_VERSION: i32 = 101;
const LONGEST_REQUEST: u64 = 16 << 10;
/// Tools are served one at a time, so one that stalls is dropped.
const PATIENCE: Duration = Duration::from_secs(30);
const ROOT: u32 = 0;

static LISTENER: Mutex<Option<Arc<UnixListener>>> = Mutex::new(None);

fn socket_path() -> PathBuf {
    Path::new(TEMPORARY_FOLDER).join(format!(".java_pid{}", std::process::id()))
}

pub fn start(t: &Thread) {
    // Tools would take a socket that an earlier process with this id has left for ours.
    let _ = fs::remove_file(socket_path());
    let flags = &launch().options.flags;
    if !flags.disable_attach_mechanism && (flags.start_attach_listener || flags.reduce_signal_usage) {
        listen(t);
    }
}

/// Starts to listen if a tool has asked for that. `false` means that the SIGQUIT was no such request.
pub fn answer_signal(t: &Thread) -> bool {
    let name = format!(".attach_pid{}", std::process::id());
    let is_request = |folder| fs::symlink_metadata(Path::new(folder).join(&name)).is_ok_and(|it| is_trusted(it.uid()));
    let is_asked =
        !launch().options.flags.disable_attach_mechanism && [".", TEMPORARY_FOLDER].into_iter().any(is_request);
    // The socket may have been cleaned away since it was made.
    let exists =
        fs::symlink_metadata(socket_path()).is_ok_and(|it| it.file_type().is_socket() && it.uid() == owner().0);
    // A tool that was killed leaves its request behind, which must not swallow every later SIGQUIT.
    let is_new = is_asked && !exists;
    if is_new {
        listen(t);
    }
    is_new
}

fn is_trusted(user: u32) -> bool {
    user == ROOT || user == owner().0
}

fn listen(t: &Thread) {
    let path = socket_path();
    match own_files::create(&path, || bind(&path)) {
        Ok(listener) => {
            if let Some(earlier) = LISTENER.lock().replace(Arc::new(listener)) {
                // SAFETY: the descriptor is open. This ends the thread that waits on it.
                unsafe { libc::shutdown(earlier.as_raw_fd(), libc::SHUT_RDWR) };
            }
            if crate::thread_objects::start_service_thread(t, "Attach Listener", serve).is_err() {
                eprintln!("cupping: warning: tools cannot attach: {}", take_exception_text(t));
                LISTENER.lock().take();
                let _ = fs::remove_file(path);
            }
        }
        Err(error) => eprintln!("cupping: warning: tools cannot attach: {}: {error}", path.display()),
    }
}

/// The socket gets its name only when it is private. Neither binding nor renaming follows a link.
fn bind(path: &Path) -> io::Result<UnixListener> {
    let draft = path.with_added_extension("tmp");
    let _ = fs::remove_file(&draft);
    let listener = UnixListener::bind(&draft)?;
    let published = fs::set_permissions(&draft, Permissions::from_mode(0o600))
        .and_then(|()| std::os::unix::fs::lchown(&draft, None, Some(owner().1)))
        .and_then(|()| fs::rename(&draft, path));
    published.inspect_err(|_| drop(fs::remove_file(&draft))).map(|()| listener)
}

fn serve(t: &Thread, _: Handle) -> JResult<()> {
    let Some(listener) = LISTENER.lock().clone() else { return Ok(()) };
    loop {
        match t.blocking(|| listener.accept()) {
            // A tool that goes away loses only its own answer.
            Ok((stream, _)) => drop(t.scope(|| converse(t, &stream))),
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => return Ok(()),
            // The program may have used up the file handles for now.
            Err(_) => t.blocking(|| std::thread::sleep(Duration::from_millis(100))),
        }
    }
}

fn converse(t: &Thread, mut stream: &UnixStream) -> io::Result<()> {
    if !is_trusted(peer_user(stream)?) {
        return Ok(());
    }
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut request = BufReader::new(stream.take(LONGEST_REQUEST));
    let mut next = || t.blocking(|| read_string(&mut request));
    let (status, output) = match next()? == VERSION {
        false => (BAD_VERSION, String::new()),
        true => match operations::perform(t, &next()?, &[next()?, next()?, next()?]) {
            Ok(output) => (0, output),
            Err(problem) => (FAILED, problem + "\n"),
        },
    };
    t.blocking(|| stream.write_all(format!("{status}\n{output}").as_bytes()))
}

fn read_string(request: &mut impl BufRead) -> io::Result<String> {
    let mut bytes = Vec::new();
    request.read_until(0, &mut bytes)?;
    Ok(String::from_utf8_lossy(bytes.strip_suffix(&[0]).ok_or(io::ErrorKind::UnexpectedEof)?).into_owned())
}

fn peer_user(stream: &UnixStream) -> io::Result<u32> {
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: u32::MAX };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the pointers are to locals, and `size` is that of the first.
    match unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    } {
        0 => Ok(peer.uid),
        _ => Err(io::Error::last_os_error()),
    }
}

fn take_exception_text(t: &Thread) -> String {
    t.take_exception().map(|exception| exception.object().exception_text()).unwrap_or_default()
}
