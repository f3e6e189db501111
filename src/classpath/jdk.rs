//! An installed JDK, known by its `release` file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const HOW_TO_GET_ONE: &str = "Install JDK 17, 21 or 25 (on Debian or Ubuntu: sudo apt-get install openjdk-17-jdk-headless), or set JAVA_HOME to one.";

#[derive(Debug, thiserror::Error)]
pub enum JdkError {
    #[error("no JDK found: JAVA_HOME is not set and there is no `java` on PATH. {HOW_TO_GET_ONE}")]
    NotFound,
    #[error("{} is not a JDK: {reason}. {HOW_TO_GET_ONE}", home.display())]
    NotAJdk { home: PathBuf, reason: String },
    #[error("JAVA_HOME is wrong: {0}")]
    BadJavaHome(Box<JdkError>),
}

#[derive(Debug, Clone)]
pub struct Jdk {
    home: PathBuf,
    release: Vec<(String, String)>,
    version: String,
    feature: u32,
}

impl Jdk {
    /// The JDK at `JAVA_HOME`, or else the one whose `java` is on `PATH`.
    pub fn find() -> Result<Jdk, JdkError> {
        Jdk::find_with(env::var_os("JAVA_HOME").as_deref(), env::var_os("PATH").as_deref())
    }

    /// [`Jdk::find`], given the values of the two variables.
    pub fn find_with(java_home: Option<&OsStr>, path: Option<&OsStr>) -> Result<Jdk, JdkError> {
        if let Some(home) = java_home.filter(|home| !home.is_empty()) {
            return Jdk::at(home).map_err(|error| JdkError::BadJavaHome(Box::new(error)));
        }
        // A version manager's shim lies in no JDK, so later entries get their turn.
        let mut first_error = None;
        for folder in path.into_iter().flat_map(env::split_paths) {
            let Ok(java) = dunce::canonicalize(folder.join(executable("java"))) else { continue };
            let Some(home) = java.ancestors().nth(2) else { continue };
            // JDK 8 keeps its runtime in `jre`, below the folder that has the tools.
            let jdk8_home = home.parent().filter(|parent| home.ends_with("jre") && parent.join("release").exists());
            match Jdk::at(jdk8_home.unwrap_or(home)) {
                Ok(jdk) => return Ok(jdk),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or(JdkError::NotFound))
    }

    pub fn at(home: impl AsRef<Path>) -> Result<Jdk, JdkError> {
        let given = home.as_ref();
        let not_a_jdk = |reason: String| JdkError::NotAJdk { home: given.to_owned(), reason };
        let home = dunce::canonicalize(given).map_err(|error| not_a_jdk(error.to_string()))?;
        let release = read_release(&home).map_err(|error| not_a_jdk(format!("cannot read `release`: {error}")))?;
        let version = release.iter().find(|(key, _)| key == "JAVA_VERSION").map(|(_, value)| value.clone());
        let version = version.ok_or_else(|| not_a_jdk("`release` has no JAVA_VERSION".into()))?;
        let feature = feature_of(&version).ok_or_else(|| not_a_jdk(format!("`{version}` is not a Java version")))?;
        Ok(Jdk { home, release, version, feature })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The path of a program in `bin`, such as `javac`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(executable(name))
    }

    /// The path of the class library's image. JDK 8 has none.
    pub fn image_path(&self) -> PathBuf {
        self.home.join("lib").join("modules")
    }

    /// 8 for `1.8.0_472`, 17 for `17.0.15`.
    pub fn feature(&self) -> u32 {
        self.feature
    }

    /// As the `java.version` property: `17.0.15`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The version with its build, as in `17.0.15+6`. Where that is not recorded, the plain version.
    pub fn runtime_version(&self) -> &str {
        self.release_value("JAVA_RUNTIME_VERSION").or(self.release_value("FULL_VERSION")).unwrap_or(&self.version)
    }

    /// Who built the JDK, or `N/A`, which is also the JDK's word for an unnamed vendor.
    pub fn implementor(&self) -> &str {
        self.release_value("IMPLEMENTOR").unwrap_or("N/A")
    }

    pub fn release_value(&self, key: &str) -> Option<&str> {
        self.release.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

fn read_release(home: &Path) -> io::Result<Vec<(String, String)>> {
    let bytes = fs::read(home.join("release"))?;
    let text = String::from_utf8_lossy(&bytes);
    let pairs = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split_once('='));
    Ok(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().trim_matches('"').to_owned())).collect())
}

fn feature_of(version: &str) -> Option<u32> {
    version.strip_prefix("1.").unwrap_or(version).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
