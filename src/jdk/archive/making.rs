//! Making an archive. A process has one VM, so this takes three children. One starts up and saves its boot layer. One
//! runs a small program on that, and lists what it used. The last loads those classes, then the rest of the JDK's class
//! list, and writes them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::Path;

use cupping_classfile::builder::{ClassBuilder, CodeBuilder, OwnedCode};
use cupping_classfile::{Opcode, flags};
use cupping_classpath::Jdk;
use cupping_vm::{JResult, Sharing, Thread, package_of, vm};

use crate::jvm::modules;
use crate::{LAUNCH, Launch, actions, boot_layer, launch, startup};

const PROGRAM: &str = "Greeting";
/// What programs often need at their start, and the JDK's list leaves out.
const EXTRA_PACKAGES: [&str; 1] = ["java/lang/runtime"];

pub fn write(jdk: &Jdk, flags: &[&str], file: &File) -> io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let [layer, usage] = ["layer", "usage"].map(|name| scratch.path().join(name));
    fs::write(scratch.path().join(format!("{PROGRAM}.class")), greeting().map_err(io::Error::other)?)?;
    let arguments = flags.iter().chain(&["-XX:-UsePerfData", "-XX:+DisableAttachMechanism", "-cp"]).map(OsString::from);
    let arguments: Vec<_> = arguments.chain([scratch.path().into(), PROGRAM.into()]).collect();
    in_child(jdk, &arguments, Sharing::None, |t| {
        modules::start_recording();
        fs::write(&layer, start_and(t, &[], || Ok(Some(boot_layer::save(t)?.unwrap_or_default())))?)
    })?;
    let layer = fs::read(layer)?;
    in_child(jdk, &arguments, Sharing::None, |t| list_usage(t, &layer, &usage))?;
    in_child(jdk, &arguments, Sharing::Dump, |t| dump(t, &fs::read_to_string(&usage)?, &layer, file))
}

fn greeting() -> cupping_classfile::Result<Vec<u8>> {
    let mut class = ClassBuilder::new(52, flags::PUBLIC, PROGRAM, "java/lang/Object");
    let (mut code, pool) = (CodeBuilder::new(), &mut class.pool);
    code.indexed(Opcode::Getstatic, pool.field_ref("java/lang/System", "out", "Ljava/io/PrintStream;"))
        .ldc(pool.string("Hello"))
        .indexed(Opcode::Invokevirtual, pool.method_ref("java/io/PrintStream", "println", "(Ljava/lang/String;)V"))
        .op(Opcode::Return);
    let code = OwnedCode { max_stack: 2, max_locals: 1, ..code.finish(pool)? };
    class.add_method(flags::PUBLIC | flags::STATIC, "main", "([Ljava/lang/String;)V", Some(code));
    class.to_bytes()
}

/// Runs `work` on the main thread of a new VM, in a copy of this process that prints nothing.
fn in_child(
    jdk: &Jdk,
    arguments: &[OsString],
    sharing: Sharing,
    work: impl FnOnce(&'static Thread) -> io::Result<()>,
) -> io::Result<()> {
    let release = cupping_release::Release::of(jdk.feature()).ok_or(io::ErrorKind::Unsupported)?;
    let options =
        cupping_options::parse(arguments.to_vec(), release, |_| None).map_err(|_| io::ErrorKind::InvalidInput)?;
    let silence = File::options().write(true).open("/dev/null")?;
    let (mut outcome, mut success) = io::pipe()?;
    // SAFETY: the process has one thread, so the child can use all of its state. It leaves only through `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let run = || {
            for stream in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
                // SAFETY: the descriptor is open.
                unsafe { libc::dup2(silence.as_raw_fd(), stream) };
            }
            LAUNCH.get_or_init(|| Launch { jdk: jdk.clone(), options, started: std::time::Instant::now() });
            work(startup::create_vm(sharing).map_err(|_| io::ErrorKind::Other)?).and_then(|()| success.write_all(&[0]))
        };
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        // SAFETY: as above.
        unsafe { libc::_exit(0) }
    }
    drop(success);
    // The exit status would be lost if `SIGCHLD` were ignored, so the pipe tells the outcome.
    let result = io::Read::read_exact(&mut outcome, &mut [0]);
    if child > 0 {
        // SAFETY: the child is ours, and no status is asked for.
        unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
    }
    result
}

fn start_and<R>(t: &Thread, layer: &[u8], work: impl FnOnce() -> JResult<Option<R>>) -> io::Result<R> {
    let result = t.scope(|| if startup::start_class_library(t, layer)? { work() } else { Ok(None) });
    result.ok().flatten().ok_or_else(|| io::Error::other("the VM failed"))
}

/// Writes a line for each class that the program loads: its name, and the indices of the methods that ran.
fn list_usage(t: &'static Thread, layer: &[u8], path: &Path) -> io::Result<()> {
    start_and(t, layer, || Ok((actions::act(t)? == 0).then_some(())))?;
    let mut text = Vec::new();
    for class in vm().classes().into_iter().filter(|class| class.loader.is_boot() && !class.is_hidden) {
        text.extend(class.name);
        class.methods.iter().filter(|it| it.has_run()).try_for_each(|method| write!(text, " {}", method.index))?;
        text.push(b'\n');
    }
    fs::write(path, text)
}

fn dump(t: &'static Thread, usage: &str, layer: &[u8], out: &File) -> io::Result<()> {
    // Until the module system has started, the boot loader finds only what is in `java.base`.
    let load = |name: &str| vm().boot_loader().try_load(t, name.as_bytes()).ok().flatten();
    let mut first = Vec::new();
    for mut words in usage.lines().map(|line| line.split(' ')) {
        let methods = words.next().and_then(load).map_or(&[][..], |class| class.methods);
        first.extend(words.filter_map(|index| methods.get(index.parse::<usize>().ok()?)));
    }
    // A JDK made by `jlink` may have no list.
    let listed = fs::read_to_string(launch().jdk.home().join("lib/classlist")).unwrap_or_default();
    let listed = listed.lines().filter(|line| !line.starts_with(['#', '@'])).filter_map(|line| line.split(' ').next());
    let paths = vm().boot_path.image.entries().map(|entry| entry.path());
    let is_extra = |name: &str| EXTRA_PACKAGES.iter().any(|it| it.as_bytes() == package_of(name.as_bytes()));
    let extra = paths.filter_map(|path| path.strip_suffix(".class").filter(|it| is_extra(it)).map(String::from));
    for name in listed.map(String::from).chain(extra) {
        load(&name);
    }
    vm().dump_archive(t, &first, layer, out)
}
