//! The command line of `javap`.

use std::ffi::OsString;

use cupping_javap::{Access, ListingOptions};

pub const USAGE: &str = "Usage: javap <options> <classes>\n";

pub const HELP: &str = "\
where possible options include:
  --help -help -h -?               Show this help
  -version                         Show the JDK's version
  -v  -verbose                     Show the constant pool and every attribute
  -l                               Show line number and local variable tables
  -public                          Show public members
  -protected                       Show protected and public members
  -package                         Show all but private members (the default)
  -p  -private                     Show all members
  -c                               Show the instructions
  -s                               Show descriptors
  -sysinfo                         Show each file's location, date, size and SHA-256 hash
  -verify                          Show why a class would not verify
  -constants                       Show the values of constant fields
  --module <module>, -m <module>   Look for the classes in this module
  -J<vm-option>                    Ignored, except for -J-Dfile.encoding=<name>
  --module-path <path>             Where the application's modules are
  --system <jdk>                   The JDK whose modules to use, or none
  --class-path <path>              Where the application's classes are
  -classpath <path>, -cp <path>    The same
  -bootclasspath <path>            Classes to search before the JDK's
  --multi-release <version>        The release to view multi-release jars as

An option that starts with -- may have = before its value.

A class is given as a file, a URL or a name:
   out/shop/Cart.class
   jar:file:///opt/shop.jar!/shop/Cart.class
   java.lang.Object

";

#[derive(Default)]
pub struct Arguments {
    pub listing: ListingOptions,
    pub sysinfo: bool,
    pub verify: bool,
    pub help: bool,
    pub version: bool,
    pub full_version: bool,
    pub encoding: Option<String>,
    pub module: Option<OsString>,
    pub module_path: Option<OsString>,
    pub system: Option<OsString>,
    pub class_path: Option<OsString>,
    pub boot_class_path: Option<OsString>,
    pub multi_release: Option<OsString>,
    pub classes: Vec<OsString>,
}

pub struct BadArguments {
    pub message: String,
    pub shows_usage: bool,
}

impl Arguments {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self, BadArguments> {
        let mut parsed = Self::default();
        let mut access_options = Vec::new();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy();
            let bad = |what: &str| BadArguments { message: format!("{what}: {text}"), shows_usage: true };
            let (name, attached) = match text.split_once('=') {
                Some((name, value)) if name.starts_with("--") => (name, Some(value.into())),
                _ => (&*text, None),
            };
            if let Some(value) = parsed.value_of(name) {
                *value = Some(attached.or_else(|| arguments.next()).ok_or_else(|| bad("invalid use of option"))?);
            } else if let Some(switch) = parsed.switch(&text) {
                *switch = true;
            } else if let Some((access, name)) = access_option(&text) {
                parsed.listing.access = access;
                access_options.extend((!access_options.contains(&name)).then_some(name));
            } else if let Some(encoding) =
                ["-J-Dfile.encoding=", "-J-Dstdout.encoding="].iter().find_map(|it| text.strip_prefix(it))
            {
                parsed.encoding = Some(encoding.to_owned());
            } else if !text.starts_with('-') {
                parsed.classes.push(argument);
            } else if !text.starts_with("-J") {
                return Err(bad("unknown option"));
            }
        }
        let message = if access_options.len() > 1 {
            format!("bad combination of options: {}", access_options.join(" "))
        } else if parsed.classes.is_empty() && !(parsed.help || parsed.version || parsed.full_version) {
            "no classes specified".to_owned()
        } else {
            return Ok(parsed);
        };
        Err(BadArguments { message, shows_usage: false })
    }

    fn value_of(&mut self, option: &str) -> Option<&mut Option<OsString>> {
        Some(match option {
            "--module" | "-m" => &mut self.module,
            "--module-path" => &mut self.module_path,
            "--system" => &mut self.system,
            "--class-path" | "-classpath" | "-cp" => &mut self.class_path,
            "--boot-class-path" | "-bootclasspath" => &mut self.boot_class_path,
            "--multi-release" => &mut self.multi_release,
            _ => return None,
        })
    }

    fn switch(&mut self, option: &str) -> Option<&mut bool> {
        Some(match option {
            "--help" | "-help" | "-h" | "-?" => &mut self.help,
            "-version" => &mut self.version,
            "-fullversion" => &mut self.full_version,
            "-v" | "-verbose" | "-all" => &mut self.listing.verbose,
            "-l" => &mut self.listing.lines,
            "-c" => &mut self.listing.code,
            "-s" => &mut self.listing.descriptors,
            "-constants" => &mut self.listing.constants,
            "-verify" => &mut self.verify,
            "-sysinfo" => &mut self.sysinfo,
            _ => return None,
        })
    }
}

fn access_option(option: &str) -> Option<(Access, &'static str)> {
    Some(match option {
        "-public" => (Access::Public, "-public"),
        "-protected" => (Access::Protected, "-protected"),
        "-package" => (Access::Package, "-package"),

        "-p" | "-private" => (Access::Private, "-private"),
        _ => return None,
    })
}
