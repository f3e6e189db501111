//! `cupping jdk`.

use std::fs;
use std::path::Path;
use std::process::Command;

use cupping_conformance::{End, Jvm};

use crate::watched::{CUPPING, Watched, eventually, output, run_in};

const HOME: &str = "our jdk";

const BUILD: &str = r#"<project default="run">
  <target name="run">
    <echo message="ant: ${java.vm.name} at ${java.home}"/>
    <javac srcdir="." destdir="." fork="true" includeantruntime="false"><compilerarg value="-J-showversion"/></javac>
    <java classname="Child" classpath="." fork="true" failonerror="true"/>
  </target>
</project>"#;

const CHILD: &str = r#"class Child {
    public static void main(String[] args) { System.out.println("child: " + System.getProperty("java.vm.name")); }
}"#;

fn make_jdk(folder: &Path) {
    output(run_in(folder, Jvm::new(CUPPING), &["jdk", HOME]));
}

#[test]
fn a_build_tool_and_its_children_run_on_our_vm() {
    let folder = tempfile::tempdir().unwrap();
    make_jdk(folder.path());
    let (home, project) = (folder.path().canonicalize().unwrap().join(HOME), folder.path().join("project"));
    fs::create_dir(&project).unwrap();
    fs::write(project.join("build.xml"), BUILD).unwrap();
    fs::write(project.join("Child.java"), CHILD).unwrap();
    let ant = Jvm::new(home.join("bin/java")).with([
        "-cp",
        "/usr/share/java/ant.jar:/usr/share/java/ant-launcher.jar",
        "org.apache.tools.ant.Main",
    ]);
    let log = output(run_in(&project, ant, &[]));
    let expected = [
        &format!("ant: cupping 64-Bit VM at {}", home.display()),
        "[javac] cupping 64-Bit VM",
        "child: cupping 64-Bit VM",
    ];
    assert!(expected.iter().all(|part| log.contains(part)), "{log}");

    fs::write(folder.path().join("sum.jsh"), "System.out.println(1 + 1)\n/exit\n").unwrap();
    let jshell = Jvm::new(home.join("bin/jshell")).with(["-J-Djava.util.prefs.userRoot=."]);
    assert_eq!(output(run_in(folder.path(), jshell, &["sum.jsh"])), "2\n");

    let again = run_in(folder.path(), Jvm::new(CUPPING), &["jdk", HOME]);
    assert!(again.end == End::Exit(2) && again.stderr_text().contains("not empty"), "{}", again.transcript());
}

#[test]
fn its_tools_watch_hotspot_and_its_own_java() {
    let folder = tempfile::tempdir().unwrap();
    make_jdk(folder.path());
    let bin = folder.path().join(HOME).join("bin");
    let tool = |name: &str, arguments: &[&str]| output(run_in(folder.path(), Jvm::new(bin.join(name)), arguments));
    for watched in [Watched::hotspot(""), Watched::start(&mut Command::new(bin.join("java")), "")] {
        eventually(|| tool("jps", &[]).contains(&format!("{} Watched\n", watched.id)));
        assert!(tool("jstat", &["-gc", &watched.id]).contains("17472.0"));
        assert!(tool("jstack", &[&watched.id]).contains("Found 1 deadlock."));
    }
}
