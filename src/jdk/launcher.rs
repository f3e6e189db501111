//! `cupping java`: from a command line to `main`, and on to the exit status.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use cupping_classpath::{Jdk, Release};
use cupping_options::{Action, Logging, Message, Program, Stream};
use cupping_vm::{
    Class, Handle, JResult, KnownMethod, Method, Sharing, Thread, Value, known, known_classes, known_methods,
    spawn_os_thread, vm,
};

use crate::reflect::{array_from, method_of};
use crate::{LAUNCH, Launch, halt, launch, properties, startup, thread_objects};

known_classes! {
    HELPER = "sun/launcher/LauncherHelper";
    VERSION_PROPS = "java/lang/VersionProps";
    METHOD_FINDER = "jdk/internal/misc/MethodFinder";
    SHUTDOWN = "java/lang/Shutdown";
}

known_methods! {
    LOAD_MAIN = HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;";
    FIND_MAIN = METHOD_FINDER, "findMainMethod", "(Ljava/lang/Class;)Ljava/lang/reflect/Method;";
    PLATFORM_STRING = HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;";
    SHOW_SETTINGS = HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V";
    BEGIN_HELP = HELPER, "initHelpMessage", "(Ljava/lang/String;)V";
    PRINT_HELP = HELPER, "printHelpMessage", "(Z)V";
    PRINT_USAGE = HELPER, "printConciseUsageMessage", "(Z)V";
    PRINT_EXTRA_HELP = HELPER, "printXUsageMessage", "(Z)V";
    LIST_MODULES = HELPER, "listModules", "()V";
    DESCRIBE_MODULE = HELPER, "describeModule", "(Ljava/lang/String;)V";
    SHOW_RESOLVED_MODULES = HELPER, "showResolvedModules", "()V";
    PRINT_VERSION = VERSION_PROPS, "print", "(Z)V";
    RUN_SHUTDOWN_HOOKS = SHUTDOWN, "shutdown", "()V";
}

/// Runs a `java` command line. Once the VM has started, it ends the process itself.
pub fn java(arguments: Vec<OsString>) -> ExitCode {
    java_in_environment(arguments, std::env::var_os)
}

/// `env` looks up the variables that steer the launch.
pub fn java_in_environment(arguments: Vec<OsString>, env: impl Fn(&'static str) -> Option<OsString>) -> ExitCode {
    let started = std::time::Instant::now();
    let (jdk, release) = match find_jdk(env("JAVA_HOME"), env("PATH")) {
        Ok(found) => found,
        Err(problem) => {
            eprintln!("Error: {problem}");
            return ExitCode::FAILURE;
        }
    };
    let options = match cupping_options::parse(arguments, release, &env) {
        Ok(options) => options,
        Err(error) => {
            error.print();
            return error.status.into();
        }
    };
    options.notices.iter().for_each(Message::print);
    let version = jdk.runtime_version();
    let answer = match options.action {
        Action::FullVersion(Stream::Stderr) => Some((Stream::Stderr, format!("openjdk full version \"{version}\""))),
        Action::FullVersion(Stream::Stdout) => Some((Stream::Stdout, format!("openjdk {version}"))),
        Action::InternalVersion => {
            Some((Stream::Stdout, format!("{} {} for JRE ({version})", properties::VM_NAME, env!("CARGO_PKG_VERSION"))))
        }
        Action::LogHelp => Some((Stream::Stdout, Logging::help())),
        _ => None,
    };
    if let Some((stream, text)) = answer {
        Message { stream, text }.print();
        return ExitCode::SUCCESS;
    }
    let stack_size = options.stack_size();
    let sharing = crate::archive::open(&jdk, &options).map_or(Sharing::None, Sharing::Map);
    LAUNCH.get_or_init(|| Launch { jdk, options, started });
    // The process's first thread has a stack whose size we do not choose.
    match spawn_os_thread(stack_size, || halt(main_thread(sharing))) {
        Ok(thread) => drop(thread.join()),
        Err(error) => eprintln!("Error: the main thread cannot be started: {error}"),
    }
    ExitCode::FAILURE
}

fn find_jdk(java_home: Option<OsString>, path: Option<OsString>) -> Result<(Jdk, &'static Release), String> {
    let jdk = Jdk::find_with(java_home.as_deref(), path.as_deref()).map_err(|error| error.to_string())?;
    if let Some(release) = Release::of(jdk.feature()) {
        return Ok((jdk, release));
    }
    let supported = Release::ALL.map(|release| release.feature.to_string()).join(", ");
    Err(format!(
        "cupping runs on the class library of one of the JDKs {supported}, but {} is JDK {}. Install one (on Debian: apt \
         install default-jdk-headless) and set JAVA_HOME to its folder.",
        jdk.home().display(),
        jdk.feature()
    ))
}

fn main_thread(sharing: Sharing) -> i32 {
    let t = match startup::create_vm(sharing) {
        Ok(t) => t,
        Err(error) => {
            error.print();
            return error.status.into();
        }
    };
    match t.scope(|| startup::start_class_library(t, vm().archived_objects())) {
        Ok(true) => {}
        Ok(false) => return 1,
        Err(_) => {
            print_start_up_failure(t);
            return 1;
        }
    }
    let status = t.scope(|| act(t)).unwrap_or(1);
    t.detach();
    // As on HotSpot, the main thread has ended, and another waits for the rest.
    let Ok(t) = Thread::attach(false) else { return 1 };
    if thread_objects::adopt_thread(t, Some(b"DestroyJavaVM"), None).is_err() {
        t.take_exception();
    }
    vm().threads.wait_for_user_threads(t);
    let _ = RUN_SHUTDOWN_HOOKS.call(t, &[]);
    t.become_safe();
    status
}

/// Uses no Java code, since the class library is not up.
fn print_start_up_failure(t: &Thread) {
    println!("Error occurred during initialization of VM");
    let mut next = t.pending_exception();
    while let Some(exception) = next {
        println!("{}", exception.exception_text());
        cupping_vm::backtrace::entries(exception).iter().for_each(|entry| println!("\tat {}", entry.method));
        next = exception.get_ref(&known::THROWABLE_CAUSE).filter(|&cause| cause != exception);
        next.inspect(|_| print!("Caused by: "));
    }
}

/// Does what the command line asks, and returns the exit status.
pub fn act(t: &Thread) -> JResult<i32> {
    let options = &launch().options;
    let to_stderr = |stream| Value::from(stream == Stream::Stderr);
    if let Some(option) = &options.show_settings {
        let if_set = |flag, size: u64| Value::Long(if options.flags.is_set(flag) { size as i64 } else { 0 });
        let initial = if_set("InitialHeapSize", options.flags.initial_heap_size);
        let (max, stack) = (
            if_set("MaxHeapSize", options.flags.max_heap_size),
            if_set("ThreadStackSize", options.stack_size() as u64),
        );
        SHOW_SETTINGS.call(t, &[true.into(), t.new_string(option)?.into(), initial, max, stack])?;
    }
    if options.show_module_resolution {
        SHOW_RESOLVED_MODULES.call(t, &[])?;
    }
    if let Some(stream) = options.show_version.filter(|_| !matches!(options.action, Action::Version(_))) {
        PRINT_VERSION.call(t, &[to_stderr(stream)])?;
    }
    let help = |print: &KnownMethod, stream| {
        BEGIN_HELP.call(t, &[t.new_string("java")?.into()])?;
        print.call(t, &[to_stderr(stream)])
    };
    match (&options.action, &options.program) {
        (Action::Version(stream), _) => PRINT_VERSION.call(t, &[to_stderr(*stream)]),
        (Action::Help(stream), _) => help(&PRINT_HELP, *stream),
        (Action::ExtraHelp(stream), _) => PRINT_EXTRA_HELP.call(t, &[to_stderr(*stream)]),
        (Action::ListModules, _) => LIST_MODULES.call(t, &[]),
        (Action::DescribeModule(name), _) => DESCRIBE_MODULE.call(t, &[t.new_string(name)?.into()]),
        (Action::ValidateModules, _) => Ok(Value::Void),
        (action, Some(program)) => run_main(t, program, *action == Action::DryRun),
        (_, None) => return help(&PRINT_USAGE, Stream::Stderr).map(|_| 1),
    }?;
    Ok(0)
}

fn platform_string(t: &Thread, text: &OsStr) -> JResult<Option<Handle>> {
    Ok(PLATFORM_STRING.call(t, &[true.into(), t.new_primitive_array(b'B', text.as_bytes())?.into()])?.reference())
}

fn run_main(t: &Thread, program: &Program, is_dry_run: bool) -> JResult<Value> {
    let name = platform_string(t, program.name.as_ref())?;
    let mirror = LOAD_MAIN.call(t, &[true.into(), (program.mode as i32).into(), name.into()]).inspect_err(|_| {
        eprintln!("Error: A JNI error has occurred, please check your installation and try again");
    })?;
    let class = Class::of_mirror(mirror.reference().ok_or_else(|| t.throw_null_pointer())?.object());
    let arguments = array_from(t, known::STRING.loaded(), &launch().options.arguments, |it| platform_string(t, it))?;
    if is_dry_run {
        return Ok(Value::Void);
    }
    class.initialize(t)?;
    let main = find_main(t, class)?;
    let constructor = class.declared_method(b"<init>", b"()V").filter(|_| !main.is_static());
    let receiver = constructor.map(|constructor| t.construct(constructor, &[])).transpose()?;
    let arguments = Vec::from_iter(receiver.into_iter().chain([arguments]).map(Value::from));
    t.call_virtual(main, &arguments[..main.argument_count.into()])
}

/// `checkAndLoadMain` has made sure that there is one, and a constructor if it needs that.
fn find_main(t: &Thread, class: &'static Class) -> JResult<&'static Method> {
    let classic = class.find_method(b"main", b"([Ljava/lang/String;)V").filter(|main| main.is_static());
    if let Some(main) = classic.filter(|main| main.class() == class && !main.is_private()) {
        return Ok(main);
    }
    let chosen = FIND_MAIN.call(t, &[class.mirror().into()])?.reference().map(|main| method_of(main.object()));
    chosen.or(classic).ok_or_else(|| t.throw(&known::NO_SUCH_METHOD_ERROR, "main"))
}
