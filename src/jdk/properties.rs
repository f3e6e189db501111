//! What the VM says of itself and of its launch.

use cupping_options::Execution;
use cupping_vm::{Handle, JResult, Thread, known_classes, known_methods, vm};

use crate::{Launch, launch, settings};

pub const VM_NAME: &str = "cupping 64-Bit VM";

/// The properties that the command line cannot change.
const READ_ONLY: [&str; 7] = [
    "java.vm.name",
    "java.vm.vendor",
    "java.vm.version",
    "java.vm.specification.name",
    "java.vm.specification.vendor",
    "java.vm.specification.version",
    "jdk.debug",
];

known_classes! {
    PROPERTIES = "java/util/Properties";
}

known_methods! {
    SET_PROPERTY = PROPERTIES, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;";
}

pub fn vm_info() -> &'static str {
    let options = &launch().options;
    match options.execution {
        _ if !settings::compiles(options) => "interpreted mode",
        Execution::Compiled => "compiled mode",
        _ => "mixed mode",
    }
}

/// The properties that the VM sets, then the command line's, which override them.
pub fn system_properties() -> Vec<(String, String)> {
    let Launch { jdk, options, .. } = launch();
    let home = jdk.home().display();
    let from_environment = std::env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
    // Debian and its descendants build their JDKs with folders of their own.
    let system_libraries = match jdk.implementor() {
        "Debian" | "Ubuntu" | "Private Build" => {
            "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:\
             /usr/lib/jni:/lib:/usr/lib"
        }
        _ => "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib",
    };
    let mut properties = vec![
        ("java.home", home.to_string()),
        ("java.class.path", String::new()),
        ("java.library.path", from_environment + system_libraries),
        ("java.vm.specification.name", "Java Virtual Machine Specification".to_owned()),
        ("java.vm.specification.vendor", "Oracle Corporation".to_owned()),
        ("java.vm.specification.version", jdk.feature().to_string()),
        ("java.vm.name", VM_NAME.to_owned()),
        ("java.vm.vendor", "cupping".to_owned()),
        ("java.vm.version", jdk.runtime_version().to_owned()),
        ("java.vm.info", vm_info().to_owned()),
        ("java.vm.compressedOopsMode", "Zero based".to_owned()),
        ("jdk.debug", "release".to_owned()),
        ("sun.boot.library.path", format!("{home}/lib")),
    ];
    if vm().settings.compilation.is_some() {
        properties.push(("sun.management.compiler", "cupping 64-Bit Compiler".to_owned()));
    }
    if options.flags.is_set("MaxDirectMemorySize") {
        properties.push(("sun.nio.MaxDirectMemorySize", options.flags.max_direct_memory_size.to_string()));
    }
    if !options.boot_class_path_append.is_empty() {
        properties.push(("jdk.boot.class.path.append", options.boot_class_path_append.join(":")));
    }
    let given = options.properties.iter().filter(|(key, _)| !READ_ONLY.contains(&key.as_str())).cloned();
    properties.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(given).collect()
}

/// What the attach mechanism tells tools about the launch.
pub fn add_agent_properties(t: &Thread, properties: Handle) -> JResult<()> {
    let options = &launch().options;
    let command = options.property("sun.java.command").unwrap_or_default();
    for (key, value) in
        [("sun.java.command", command), ("sun.jvm.flags", ""), ("sun.jvm.args", &options.vm_arguments.join(" "))]
    {
        SET_PROPERTY.call(t, &[properties.into(), t.new_string(key)?.into(), t.new_string(value)?.into()])?;
    }
    Ok(())
}
