//! `cupping java`: from a command line to `main`, and on to the exit status.

use std::ffi::{OsStr, OsString};
use std::process::ExitCode;

use cupping_classpath::{Jdk, locale};
use cupping_options::{Action, LaunchMode, Logging, Message, Options, Stream, java_arguments};
use cupping_release::Release;
use cupping_vm::{Sharing, Thread, known, known_classes, known_methods, spawn_os_thread, vm};

use crate::actions::act;
use crate::{LAUNCH, Launch, Launcher, halt, properties, startup, thread_objects};

known_classes! {
    SHUTDOWN = "java/lang/Shutdown";
}

known_methods! {
    RUN_SHUTDOWN_HOOKS = SHUTDOWN, "shutdown", "()V";
}

/// Runs a `java` command line. Once the VM has started, it ends the process itself.
pub fn java(arguments: Vec<OsString>) -> ExitCode {
    java_in_environment(arguments, std::env::var_os)
}

impl Launcher {
    pub fn run(self, arguments: Vec<OsString>) -> ExitCode {
        let arguments = java_arguments(self.name, &self.home, arguments, std::env::var_os("CLASSPATH").as_deref());
        java_in_environment(arguments, |variable| match variable {
            "JAVA_HOME" => Some(self.home.clone().into()),
            "JDK_JAVA_OPTIONS" if self.name != "java" => None,
            _ => std::env::var_os(variable),
        })
    }
}

/// `env` looks up the variables that steer the launch.
fn java_in_environment(arguments: Vec<OsString>, env: impl Fn(&'static str) -> Option<OsString>) -> ExitCode {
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
    choose_locale(&jdk, &options);
    let stack_size = options.stack_size();
    let sharing = crate::archive::open(&jdk, &options).map_or(Sharing::None, Sharing::Map);
    LAUNCH.get_or_init(|| Launch { jdk, options, started });
    crate::signals::unblock_handled();
    // The process's first thread has a stack whose size we do not choose.
    match spawn_os_thread(stack_size, || halt(main_thread(sharing))) {
        Ok(thread) => drop(thread.join()),
        Err(error) => eprintln!("Error: the main thread cannot be started: {error}"),
    }
    ExitCode::FAILURE
}

/// Under the C locale the class library could not open a program whose path is not ASCII.
fn choose_locale(jdk: &Jdk, options: &Options) {
    let searched = ["java.class.path", "jdk.module.path"].into_iter().filter_map(|key| options.property(key));
    let names = searched.chain(options.program.iter().map(|program| &*program.name)).map(OsStr::new);
    let is_source = options.program.as_ref().is_some_and(|program| program.mode == LaunchMode::Source);
    let source = options.arguments.first().filter(|_| is_source).map(OsString::as_os_str);
    if let Some((name, value)) = locale::variable_for(names.chain(source).chain([jdk.home().as_os_str()])) {
        // SAFETY: the process has one thread.
        unsafe { std::env::set_var(name, value) };
    }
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
