//! A running `Watched`, and the JDK's tools pointed at it.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use cupping_classpath::Jdk;
use cupping_conformance::{Class, Invocation, Jvm, Outcome, javac};
use tempfile::TempDir;

pub const CUPPING: &str = env!("CARGO_BIN_EXE_cupping");
/// `scripts/test` puts VisualVM's reader of heap dumps here.
const DUMP_READER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/visualvm-heap.jar");
const HEAP: &str = "-XX:+UseSerialGC -Xms64m -Xmx64m";

static CLASSES: LazyLock<Vec<Class>> = LazyLock::new(|| compile("tools", "."));

fn compile(fixtures: &str, class_path: &str) -> Vec<Class> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("jdk-fixtures").join(fixtures);
    javac::compile_folder(&folder, &["-Werror", "-cp", class_path]).unwrap()
}

/// A new folder with the classes in it. Its name has a space.
pub fn workplace() -> TempDir {
    let folder = TempDir::with_prefix("watched here").unwrap();
    CLASSES.iter().for_each(|class| class.write_under(folder.path()).unwrap());
    folder
}

pub fn jdk_tool(name: &str) -> Jvm {
    Jvm::new(Jdk::find().unwrap().tool(name))
}

pub fn run_in(folder: &Path, program: Jvm, arguments: &[&str]) -> Outcome {
    program.run(&Invocation { folder: Some(folder.to_owned()), ..Invocation::new(arguments) }).unwrap()
}

#[track_caller]
pub fn output(outcome: Outcome) -> String {
    assert!(outcome.succeeded(), "{}", outcome.transcript());
    outcome.stdout_text().into_owned()
}

/// What the independent reader finds in a dump.
pub fn read_dump(folder: &Path, name: &str) -> String {
    assert!(Path::new(DUMP_READER).exists(), "{DUMP_READER} is missing; scripts/test fetches it");
    compile("dump-reader", DUMP_READER).iter().for_each(|class| class.write_under(folder).unwrap());
    let java = jdk_tool("java").with(["-cp", &format!(".:{DUMP_READER}")]);
    output(run_in(folder, java, &["ReadDump", name]))
}

/// For what happens soon, but at no set time.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let mut tries = 0;
    while !holds() {
        tries += 1;
        assert!(tries < 600, "it never came to hold");
        std::thread::sleep(Duration::from_millis(100));
    }
}

pub struct Watched {
    child: Child,
    stdout: BufReader<ChildStdout>,
    /// What it printed before it was ready.
    pub prelude: String,
    pub id: String,
    pub folder: TempDir,
}

impl Watched {
    pub fn ours(flags: &str) -> Watched {
        Watched::start(Command::new(CUPPING).arg("java"), flags)
    }

    pub fn hotspot(flags: &str) -> Watched {
        Watched::start(&mut Command::new(Jdk::find().unwrap().tool("java")), flags)
    }

    pub fn start(java: &mut Command, flags: &str) -> Watched {
        let folder = workplace();
        java.args(HEAP.split(' ')).args(flags.split_whitespace()).args(["Watched", "an argument"]);
        let mut child = java
            .current_dir(&folder)
            .env("LC_ALL", "C.UTF-8")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdout, mut prelude) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        while !prelude.ends_with("ready\n") {
            assert_ne!(stdout.read_line(&mut prelude).unwrap(), 0, "it ended early: {prelude}");
        }
        Watched { id: child.id().to_string(), child, stdout, prelude, folder }
    }

    /// Runs a tool's command line, in which `PID` stands for this process.
    pub fn attempt(&self, line: &str) -> Outcome {
        let words: Vec<_> = shlex::split(&line.replace("PID", &self.id)).unwrap();
        let arguments: Vec<_> = words[1..].iter().map(String::as_str).collect();
        run_in(self.folder.path(), jdk_tool(&words[0]), &arguments)
    }

    #[track_caller]
    pub fn ask(&self, line: &str) -> String {
        output(self.attempt(line))
    }

    pub fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.id).into()
    }

    pub fn counter_file(&self) -> PathBuf {
        let user = Command::new("id").arg("-un").output().unwrap().stdout;
        format!("/tmp/hsperfdata_{}/{}", String::from_utf8(user).unwrap().trim(), self.id).into()
    }

    pub fn next_lines(&mut self, count: usize) -> String {
        (&mut self.stdout).lines().take(count).map(Result::unwrap).collect()
    }

    /// Lets the program end, and gives the rest of its output.
    pub fn finish(&mut self) -> String {
        drop(self.child.stdin.take());
        let mut rest = String::new();
        self.stdout.read_to_string(&mut rest).unwrap();
        self.child.wait().unwrap();
        rest
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.finish();
    }
}
