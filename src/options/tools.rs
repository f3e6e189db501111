//! The JDK's other launchers, each of which is `java` with a main class of its own.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use cupping_classpath::expand_wildcards;

const ALL_MODULES: &str = "--add-modules=ALL-DEFAULT";

/// The launcher's name, its `module/class`, and its options for the VM.
const TOOLS: &[(&str, &str, &[&str])] = &[
    ("jar", "jdk.jartool/sun.tools.jar.Main", &[]),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main", &[ALL_MODULES]),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main", &[ALL_MODULES]),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main", &[]),
    ("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    (
        "jconsole",
        "jdk.jconsole/sun.tools.jconsole.JConsole",
        &[
            ALL_MODULES,
            "--add-opens=java.base/java.io=jdk.jconsole",
            "-Djconsole.showOutputViewer",
            "-Djdk.attach.allowAttachSelf=true",
        ],
    ),
    ("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY", &[]),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    ("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main", &[]),
    ("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo", &[]),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main", &[ALL_MODULES]),
    ("jmap", "jdk.jcmd/sun.tools.jmap.JMap", &[]),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main", &[]),
    ("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main", &[]),
    ("jpackage", "jdk.jpackage/jdk.jpackage.main.Main", &[]),
    ("jps", "jdk.jcmd/sun.tools.jps.Jps", &[]),
    ("jrunscript", "java.scripting/com.sun.tools.script.shell.Main", &[ALL_MODULES]),
    ("jshell", "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    ("jstack", "jdk.jcmd/sun.tools.jstack.JStack", &[]),
    ("jstat", "jdk.jcmd/sun.tools.jstat.Jstat", &[]),
    ("jstatd", "jdk.jstatd/sun.tools.jstatd.Jstatd", &[]),
    ("jwebserver", "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer", &[]),
    ("keytool", "java.base/sun.security.tools.keytool.Main", &[]),
    ("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];

/// The launchers that [`java_arguments`] knows. A JDK need not have them all.
pub fn launcher_names() -> impl Iterator<Item = &'static str> {
    std::iter::once("java").chain(TOOLS.iter().map(|&(name, ..)| name))
}

/// The command line of `java` that does what launcher `name` of the JDK at `home` would do with these arguments.
/// `class_path` is the value of `CLASSPATH`.
pub fn java_arguments(name: &str, home: &Path, arguments: Vec<OsString>, class_path: Option<&OsStr>) -> Vec<OsString> {
    let Some(&(_, main, options)) = TOOLS.iter().find(|&&(tool, ..)| tool == name) else { return arguments };
    let property = |key: &str, value: &OsStr| OsString::from_iter([format!("-D{key}=").as_ref(), value]);
    let mut for_java: Vec<_> = options.iter().map(OsString::from).collect();
    for_java.push(property("application.home", home.as_os_str()));
    for_java.extend(class_path.map(|path| property("env.class.path", &expand_wildcards(path))));
    let mut for_tool: Vec<OsString> = Vec::new();
    for argument in arguments {
        let text = argument.to_str().unwrap_or_default();
        let is_class_path = |word: &OsString| ["-cp", "-classpath", "--class-path"].iter().any(|option| word == option);
        if let Some(option) = text.strip_prefix("-J") {
            for_java.push(option.into());
        } else if let Some(path) = text.strip_prefix("--class-path=") {
            for_tool.push(OsString::from_iter(["--class-path=".into(), expand_wildcards(path)]));
        } else {
            for_tool.push(if for_tool.last().is_some_and(is_class_path) {
                expand_wildcards(argument)
            } else {
                argument
            });
        }
    }
    // The default engine would drive a second VM through the debugger.
    if name == "jshell"
        && !for_tool.iter().any(|word| word.to_string_lossy().trim_start_matches('-').starts_with("execution"))
    {
        for_tool.insert(0, "--execution=local".into());
    }
    [for_java, vec!["-m".into(), main.into()], for_tool].concat()
}
