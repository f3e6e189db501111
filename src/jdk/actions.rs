//! What a command line asks of a VM that has started: to run a program, or to print something.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use cupping_options::{Action, Program, Stream};
use cupping_vm::{Class, Handle, JResult, KnownMethod, Method, Thread, Value, known, known_classes, known_methods};

use crate::launch;
use crate::reflect::{array_from, method_of};

known_classes! {
    HELPER = "sun/launcher/LauncherHelper";
    VERSION_PROPS = "java/lang/VersionProps";
    METHOD_FINDER = "jdk/internal/misc/MethodFinder";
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
