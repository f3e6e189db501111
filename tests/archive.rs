//! The class archive is made at first use, and whatever happens to it changes nothing but the time.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt, symlink};
use std::path::PathBuf;

use cupping_conformance::{Invocation, Jvm, javac};
use tempfile::TempDir;

const PROGRAM: &str = r#"
import java.nio.file.*;
public class Report {
    record Point(int x) {}
    public static void main(String[] args) throws Exception {
        System.out.println(new Point(1) + " " + System.getProperty("key") + " " + System.getenv("KEY") + " "
            + Path.of("").toAbsolutePath().getFileName() + " " + ModuleLayer.boot().findModule("java.sql").isPresent());
        System.err.print(Files.readString(Path.of("/proc/self/maps")).contains(".archive"));
    }
}"#;

struct User(TempDir);

impl User {
    fn new() -> User {
        let home = tempfile::Builder::new().prefix("家 folder").tempdir().unwrap();
        let classes = javac::compile(&[("Report.java", PROGRAM)], &[]).unwrap();
        classes.iter().for_each(|class| class.write_under(&home.path().join("classes")).unwrap());
        User(home)
    }

    fn cache(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    fn archive(&self) -> PathBuf {
        let files = fs::read_dir(self.cache().join("cupping")).unwrap().map(|entry| entry.unwrap().path());
        let archives: Vec<_> = files.filter(|path| path.extension().unwrap() != "seal").collect();
        assert_eq!(archives.len(), 1, "{archives:?}");
        archives[0].clone()
    }

    /// Checks a run whose property, variable and working folder are all `word`. Says whether it had an archive.
    fn run(&self, word: &str, flags: &[&str]) -> bool {
        let folder = self.0.path().join(word);
        fs::create_dir_all(&folder).unwrap();
        let invocation = Invocation {
            environment: vec![("XDG_CACHE_HOME".into(), self.cache().into()), ("KEY".into(), word.into())],
            folder: Some(folder),
            ..Invocation::new([&format!("-Dkey={word}"), "-cp", "../classes", "Report"])
        };
        let outcome = Jvm::cupping(env!("CARGO_BIN_EXE_cupping")).with(flags).run(&invocation).unwrap();
        let has_sql = !flags.contains(&"--limit-modules=java.base");
        assert_eq!(outcome.stdout_text(), format!("Point[x=1] {word} {word} {word} {has_sql}\n"));
        str::from_utf8(&outcome.stderr).unwrap().parse().unwrap()
    }
}

#[test]
fn is_made_once_and_holds_nothing_of_the_first_run() {
    let user = User::new();
    assert!(!user.run("off", &["-Xshare:off"]) && !user.cache().exists());
    assert!(user.run("first", &["--limit-modules=java.base"]));
    let made = fs::metadata(user.archive()).unwrap();
    assert_eq!(made.mode() & 0o077, 0);
    assert!(user.run("second", &["-Xmx32m", "-XX:ReservedCodeCacheSize=8m", "-XX:CompileThreshold=100"]));
    assert!(user.run("third", &["--limit-modules=java.base"]));
    assert_eq!(fs::metadata(user.archive()).unwrap().modified().unwrap(), made.modified().unwrap());
}

#[test]
fn holds_the_boot_layer() {
    let builds_layer = |flag| {
        let outcome =
            Jvm::cupping(env!("CARGO_BIN_EXE_cupping")).run(&Invocation::new([flag, "-verbose:class", "-version"]));
        outcome.unwrap().stdout_text().contains("jdk.internal.module.SystemModules$")
    };
    assert!(builds_layer("-Xshare:off") && builds_layer("--add-opens=java.base/java.lang=ALL-UNNAMED"));
    assert!(!builds_layer("-Xshare:auto"));
}

#[test]
fn a_damaged_one_is_replaced() {
    let user = User::new();
    user.run("first", &[]);
    let open = || File::options().write(true).open(user.archive()).unwrap();
    let (file, modified) = (open(), open().metadata().unwrap().modified().unwrap());
    file.write_all_at(&[0xff; 1 << 20], 4096).unwrap();
    file.set_modified(modified).unwrap();
    assert!(user.run("overwritten", &[]));
    open().set_len(100_000).unwrap();
    assert!(user.run("truncated", &[]));

    let (archive, target) = (user.archive(), user.0.path().join("precious"));
    fs::write(&target, "kept").unwrap();
    fs::remove_file(&archive).unwrap();
    symlink(&target, &archive).unwrap();
    assert!(user.run("linked", &[]));
    assert_eq!(fs::read_to_string(target).unwrap(), "kept");
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let user = User::new();
    fs::write(user.cache(), "a file, where a folder is needed").unwrap();
    assert!(!user.run("first", &[]));
}

#[test]
fn first_runs_may_race() {
    let user = &User::new();
    std::thread::scope(|scope| {
        for word in ["a", "b", "c", "d"] {
            scope.spawn(move || user.run(word, &[]));
        }
    });
    assert!(user.run("later", &[]) && user.archive().is_file());
}
