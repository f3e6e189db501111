//! Signals. A handler only writes the signal's number to a pipe; the dispatcher thread tells Java.

use std::ffi::c_int;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::sync::OnceLock;

use cupping_vm::{Handle, JResult, Thread, known_classes, known_methods};

use crate::diagnostics::attach;
use crate::launch;

/// How `jdk.internal.misc.Signal` names its own handler, next to `SIG_DFL` and `SIG_IGN`.
const JAVA_HANDLER: usize = 2;
const REFUSED: usize = usize::MAX;
/// The signals that ask for a thread dump or a shutdown.
const REQUESTS: [c_int; 4] = [libc::SIGQUIT, libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

known_classes! {
    SIGNAL = "jdk/internal/misc/Signal";
}

known_methods! {
    DISPATCH = SIGNAL, "dispatch", "(I)V";
}

static PIPE: OnceLock<(PipeReader, PipeWriter)> = OnceLock::new();

extern "C" fn forward(signal: c_int) {
    if let Some((_, writer)) = PIPE.get() {
        let _ = (&*writer).write(&[signal as u8]);
    }
}

extern "C" fn ignore(_: c_int) {}

/// Sets a signal's handler if one is given, and returns the one before.
fn swap_handler(signal: c_int, handler: Option<usize>) -> usize {
    // SAFETY: both structures are plain data, and our handlers only call `write`.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or_default(), libc::SA_RESTART);
        let new = if handler.is_some() { &raw const new } else { std::ptr::null() };
        if libc::sigaction(signal, new, &mut old) == 0 { old.sa_sigaction } else { REFUSED }
    }
}

/// A process inherits its signal mask, and HotSpot starts children with SIGQUIT blocked. Threads inherit the result.
pub fn unblock_handled() {
    // SAFETY: the set is plain data, and is emptied before it is read.
    unsafe {
        let mut handled: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut handled);
        let requests = if launch().options.flags.reduce_signal_usage { &[][..] } else { &REQUESTS };
        for &signal in crate::faults::FATAL_SIGNALS.iter().chain(requests) {
            libc::sigaddset(&mut handled, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &handled, std::ptr::null_mut());
    }
}

pub fn start(t: &Thread) -> JResult<()> {
    // Writes fail with an error instead. Unlike `SIG_IGN`, a handler is not inherited by child processes.
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        swap_handler(signal, Some(ignore as *const () as usize));
    }
    if launch().options.flags.reduce_signal_usage {
        return Ok(());
    }
    let pipe = std::io::pipe().map_err(|error| t.throw(&cupping_vm::known::INTERNAL_ERROR, error))?;
    PIPE.get_or_init(|| pipe);
    swap_handler(libc::SIGQUIT, Some(forward as *const () as usize));
    crate::thread_objects::start_service_thread(t, "Signal Dispatcher", dispatch)
}

fn dispatch(t: &Thread, _: Handle) -> JResult<()> {
    let Some((reader, _)) = PIPE.get() else { return Ok(()) };
    let mut signal = [0];
    while t.blocking(|| (&*reader).read_exact(&mut signal)).is_ok() {
        t.scope(|| {
            if c_int::from(signal[0]) == libc::SIGQUIT {
                if !attach::answer_signal(t) {
                    crate::diagnostics::print_state(t);
                }
            } else if DISPATCH.call(t, &[i32::from(signal[0]).into()]).is_err() {
                let class = t.take_exception().map(|exception| exception.class().to_string()).unwrap_or_default();
                eprintln!("cupping: {class} occurred while dispatching signal {}", signal[0]);
            }
        });
    }
    Ok(())
}

fn is_shutdown_signal(signal: c_int) -> bool {
    matches!(signal, libc::SIGHUP | libc::SIGINT | libc::SIGTERM)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: c_int, handler: usize) -> usize {
    let ours = forward as *const () as usize;
    match signal {
        libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT => REFUSED,
        _ if is_shutdown_signal(signal) && launch().options.flags.reduce_signal_usage => REFUSED,
        // Under `nohup`, say, the signal stays ignored.
        _ if is_shutdown_signal(signal) && swap_handler(signal, None) == libc::SIG_IGN => libc::SIG_IGN,
        _ => match swap_handler(signal, Some(if handler == JAVA_HANDLER { ours } else { handler })) {
            old if old == ours => JAVA_HANDLER,
            old => old,
        },
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: c_int) -> u8 {
    let is_off = launch().options.flags.reduce_signal_usage || swap_handler(signal, None) == libc::SIG_IGN;
    // SAFETY: `raise` has no preconditions.
    u8::from(!(is_shutdown_signal(signal) && is_off) && unsafe { libc::raise(signal) } == 0)
}
