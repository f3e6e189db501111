//! Hardware faults, aborts and panics.
//!
//! Touching a truncated mapping through `Unsafe` becomes an `InternalError`. Anything else ends the process, with a
//! short report on standard error and in the file that `-XX:ErrorFile` names.

use std::ffi::{CStr, c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use cupping_vm::{Thread, vm};
use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::amd64::InstDecoder;

use crate::own_files;
use crate::properties::{VM_NAME, vm_info};
use crate::signal_names::name_of;
use crate::traces::frame_line;

pub const FATAL_SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT];
const LONGEST_INSTRUCTION: usize = 15;
const REPORT_STACK_SIZE: usize = 256 << 10;
const MOST_FRAMES: usize = 50;
/// The report may need a lock that the faulting code held.
const SECONDS_TO_REPORT: u32 = 10;

struct Fault {
    signal: c_int,
    /// What the processor could not reach, unless the signal was sent.
    address: Option<usize>,
    instruction: usize,
    frame: usize,
}

static FIRST: OnceLock<Fault> = OnceLock::new();
static ERROR_FILE: OnceLock<File> = OnceLock::new();
/// The kernel's id of the thread that is writing the report.
static REPORTER: AtomicI32 = AtomicI32::new(0);

pub fn install() {
    // A thread that unwinds would leave the others waiting for it at the next safepoint.
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_panic(panic);
        std::process::abort()
    }));
    for signal in FATAL_SIGNALS {
        // SAFETY: the structure is plain data, and the handler has the type that `SA_SIGINFO` calls for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Ends the process by a signal, without a report.
pub fn die(signal: c_int) -> ! {
    own_files::remove_all();
    // SAFETY: these calls have no preconditions.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

extern "C" fn handle(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    if signal == libc::SIGBUS && info.si_code == libc::BUS_ADRERR && skip_unsafe_access(registers).is_some() {
        return;
    }
    // SAFETY: `gettid` has no preconditions.
    let this_thread = unsafe { libc::gettid() };
    match REPORTER.compare_exchange(0, this_thread, SeqCst, SeqCst) {
        Ok(_) => {}
        Err(reporter) if reporter == this_thread => {
            say("# The rest cannot be read.\n");
            die(FIRST.get().map_or(signal, |fault| fault.signal))
        }
        Err(_) => loop {
            std::thread::park();
        },
    }
    let [instruction, frame] = [libc::REG_RIP, libc::REG_RBP].map(|register| registers[register as usize] as usize);
    // SAFETY: the kernel's own signals, whose codes are positive, come with an address.
    let address = (info.si_code > 0).then(|| unsafe { info.si_addr() } as usize);
    FIRST.get_or_init(|| Fault { signal, address, instruction, frame });
    report_on_a_fresh_stack();
    die(signal)
}

/// Goes on after the instruction, as HotSpot does. What it would have read is then arbitrary, until the thread throws.
fn skip_unsafe_access(registers: &mut [i64]) -> Option<()> {
    let t = Thread::current().filter(|t| t.is_running())?;
    let instruction = registers[libc::REG_RIP as usize] as usize;
    let in_unsafe = || t.frames().next().is_some_and(|frame| frame.method.class().name == b"jdk/internal/misc/Unsafe");
    if !vm().is_generated_code(instruction) && !in_unsafe() {
        return None;
    }
    // SAFETY: the processor has just fetched this instruction, and the decoder reads no further than its end.
    let bytes = unsafe { std::slice::from_raw_parts(instruction as *const u8, LONGEST_INSTRUCTION) };
    registers[libc::REG_RIP as usize] += InstDecoder::default().decode_slice(bytes).ok()?.len().to_const() as i64;
    if vm().is_interpreter_code(instruction) {
        // The interpreter polls when this count runs out.
        registers[libc::REG_R12 as usize] = 0;
    }
    t.note_memory_fault();
    Some(())
}

/// The thread's own stack may be what ran out, and the one for signals is small.
fn report_on_a_fresh_stack() {
    static mut STACK: [u8; REPORT_STACK_SIZE] = [0; REPORT_STACK_SIZE];
    static mut CONTEXT: std::mem::MaybeUninit<libc::ucontext_t> = std::mem::MaybeUninit::zeroed();
    // SAFETY: only the first thread to fault comes here, so it has both statics to itself.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(SECONDS_TO_REPORT);
        let context = (&raw mut CONTEXT).cast::<libc::ucontext_t>();
        libc::getcontext(context);
        (*context).uc_stack = libc::stack_t { ss_sp: (&raw mut STACK).cast(), ss_flags: 0, ss_size: REPORT_STACK_SIZE };
        libc::makecontext(context, report, 0);
        libc::setcontext(context);
    }
}

extern "C" fn report() {
    let Some(&Fault { signal, address, instruction, frame }) = FIRST.get() else { return };
    let saved = create_error_file();
    let reached = address.map(|address| format!(" at address {address:#x}")).unwrap_or_default();
    let (version, library) = (env!("CARGO_PKG_VERSION"), crate::launch().jdk.runtime_version());
    say(&format!("#\n# A fatal error has ended process {}: SIG{}{reached}\n", std::process::id(), name_of(signal)));
    say(&format!("# {VM_NAME} {version} ({}) on JDK {library}\n", vm_info()));
    say(&format!("# Instruction: {instruction:#x}{}\n", place_of(instruction)));
    if let Some(path) = saved {
        say(&format!("# This report is also saved as {}\n", path.display()));
    }
    if let Some(t) = Thread::current() {
        // Names are in the heap, which may be in mid-collection.
        let name = std::fs::read_to_string("/proc/thread-self/comm").unwrap_or_default();
        say(&format!("# Java stack of thread \"{}\":\n", name.trim_end()));
        let mut frames = t.frames_at_fault(instruction, frame);
        frames.by_ref().take(MOST_FRAMES).for_each(|(method, bci)| say(&frame_line(method, bci)));
        frames.next().inspect(|_| say("\t...\n"));
    }
    die(signal)
}

/// As on HotSpot, a file that cannot be made gives way to the default name, in the working folder or the temporary one.
fn create_error_file() -> Option<PathBuf> {
    let process = std::process::id().to_string();
    let pattern = &crate::launch().options.flags.error_file;
    let named = pattern.split("%%").map(|part| part.replace("%p", &process)).collect::<Vec<_>>().join("%");
    let default = format!("hs_err_pid{process}.log");
    let paths = [named.into(), PathBuf::from(&default), PathBuf::from(own_files::TEMPORARY_FOLDER).join(default)];
    paths.into_iter().enumerate().find_map(|(index, path)| {
        // Only a file that the user has named may be replaced: another user may have put a link in a shared folder.
        let file = if index == 0 { File::create(&path) } else { File::create_new(&path) }.ok()?;
        ERROR_FILE.get_or_init(|| file);
        Some(std::path::absolute(&path).unwrap_or(path))
    })
}

/// The file that code comes from, and where it is in that.
fn place_of(instruction: usize) -> String {
    // SAFETY: the structure is plain data, and on success its names are null or C strings.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(instruction as *const c_void, &mut info) == 0 {
            return match Thread::current().map(|_| vm()) {
                Some(vm) if vm.is_interpreter_code(instruction) => " in the interpreter".to_owned(),
                Some(vm) if vm.is_generated_code(instruction) => " in compiled Java code".to_owned(),
                _ => String::new(),
            };
        }
        let [file, symbol] =
            [info.dli_fname, info.dli_sname].map(|name| name.as_ref().map(|it| CStr::from_ptr(it).to_string_lossy()));
        let symbol = symbol.map(|symbol| format!(" ({symbol})")).unwrap_or_default();
        format!(" in {}+{:#x}{symbol}", file.unwrap_or_default(), instruction - info.dli_fbase as usize)
    }
}

/// Takes no lock, and gives up if standard error is closed.
fn say(text: &str) {
    // SAFETY: the file is never dropped, so the descriptor stays open.
    let mut stderr = std::mem::ManuallyDrop::new(unsafe { <File as std::os::fd::FromRawFd>::from_raw_fd(2) });
    let _ = stderr.write_all(text.as_bytes());
    if let Some(mut file) = ERROR_FILE.get() {
        let _ = file.write_all(text.as_bytes());
    }
}
