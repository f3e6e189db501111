//! `--help`, shell completion, and what a build without the VM says.

use std::process::Command;

fn stdout(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

const CUPPING: &str = env!("CARGO_BIN_EXE_cupping");

#[test]
fn every_command_has_an_example() {
    let help = stdout(CUPPING, &["--help"]);
    let listed = help.split_once("Commands:\n").unwrap().1.lines().map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|&name| name != "help").collect();
    assert!(commands.contains(&"java") && commands.contains(&"fuzz"), "{help}");
    for name in commands {
        let help = stdout(CUPPING, &["help", name]);
        assert!(help.contains(&format!("\n  cupping {name} ")), "{help}");
    }
}

#[test]
fn bash_completes_an_option() {
    let complete = "COMP_WORDS=(cupping fuzz --gen) COMP_CWORD=2; _cupping cupping --gen fuzz; echo $COMPREPLY";
    let script = format!(r#"source <("$0" completions bash); {complete}"#);
    assert_eq!(stdout("bash", &["-c", &script, CUPPING]), "--generator\n");
}

#[cfg(not(has_vm))]
#[rstest::rstest]
#[case(&["java", "-version"], "has no VM, because")]
#[case(&["jdk", "unmade"], "has no VM, because")]
#[case(&["fuzz"], "with --subject, or a bytecode tool with --transform")]
#[case(&["diff", "--", "-version"], "with --subject")]
fn a_command_that_needs_the_vm_says_so(#[case] arguments: &[&str], #[case] expected: &str) {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(CUPPING).args(arguments).current_dir(&folder).output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(expected),
        "{output:?}"
    );
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}
