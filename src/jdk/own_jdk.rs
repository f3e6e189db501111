//! A JDK-shaped folder whose launchers are this executable, and whose other files are links to a real JDK's.
//!
//! The launchers are hard links to one copy, not symbolic links: build tools find `JAVA_HOME` by resolving `java`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use cupping_classpath::Jdk;
use cupping_options::launcher_names;

/// What leads to HotSpot in `lib`, or serves only its launchers.
const LEFT_OUT: [&str; 6] = ["server", "client", "zero", "minimal", "jvm.cfg", "libsaproc.so"];

/// Fills the empty folder `home`, and gives the names of its launchers.
pub fn make_jdk(home: &Path, real: &Jdk) -> io::Result<Vec<&'static str>> {
    link_entries(real.home(), home, &["bin", "lib"])?;
    let (bin, lib) = (home.join("bin"), home.join("lib"));
    fs::create_dir(&lib)?;
    link_entries(&real.home().join("lib"), &lib, &LEFT_OUT)?;
    fs::create_dir(&bin)?;
    fs::copy(env::current_exe()?, bin.join("java"))?;
    let names: Vec<_> = launcher_names().filter(|name| real.tool(name).exists()).collect();
    for name in names.iter().filter(|&&name| name != "java") {
        fs::hard_link(bin.join("java"), bin.join(name))?;
    }
    Ok(names)
}

fn link_entries(from: &Path, to: &Path, except: &[&str]) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        if !except.iter().any(|excepted| name == *excepted) {
            // If `from` is such a folder too, the new one must not depend on it.
            let target = fs::read_link(&path).ok().filter(|target| target.is_absolute()).unwrap_or(path);
            std::os::unix::fs::symlink(target, to.join(name))?;
        }
    }
    Ok(())
}

/// The path of this executable, which is the same for all the launchers of a folder.
pub fn executable() -> io::Result<PathBuf> {
    Launcher::current().map_or_else(env::current_exe, |launcher| Ok(launcher.home.join("bin/java")))
}

/// This executable, as one of the launchers of such a folder.
pub struct Launcher {
    pub(crate) name: &'static str,
    pub(crate) home: PathBuf,
}

impl Launcher {
    pub fn current() -> Option<Launcher> {
        let executable = env::current_exe().ok()?;
        let name = launcher_names().find(|name| executable.ends_with(Path::new("bin").join(name)))?;
        Some(Launcher { name, home: executable.ancestors().nth(2)?.to_owned() })
    }
}
