//! The limits of the control group that the process is in, which decide defaults inside a container.
//!
//! A limit on any enclosing group binds too. In a container that sees only its own group, that is the root of the
//! hierarchy, and the folders below it that `/proc` names do not exist.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Resource, getrlimit};

pub struct Groups {
    /// The text of `/proc/self/cgroup`.
    membership: String,
    mounts: PathBuf,
}

impl Groups {
    pub fn of_this_process() -> Groups {
        Groups {
            membership: fs::read_to_string("/proc/self/cgroup").unwrap_or_default(),
            mounts: "/sys/fs/cgroup".into(),
        }
    }

    /// In bytes.
    pub fn memory_limit(&self) -> Option<u64> {
        let (is_unified, folders) = self.folders("memory")?;
        let file = if is_unified { "memory.max" } else { "memory.limit_in_bytes" };
        folders.filter_map(|folder| number(&read(&folder, file)?)).min()
    }

    /// A part of a processor counts as a whole one.
    pub fn processor_limit(&self) -> Option<u64> {
        let (is_unified, folders) = self.folders("cpu")?;
        let limit = |folder: PathBuf| {
            let (quota, period) = match is_unified {
                true => read(&folder, "cpu.max")?
                    .split_once(' ')
                    .and_then(|(quota, period)| number(quota).zip(number(period)))?,
                false => (number(&read(&folder, "cpu.cfs_quota_us")?)?, number(&read(&folder, "cpu.cfs_period_us")?)?),
            };
            Some(quota.div_ceil(period))
        };
        folders.filter_map(limit).min()
    }

    /// Whether the controller is of version 2, and the folders of the group and of those around it.
    fn folders(&self, controller: &str) -> Option<(bool, impl Iterator<Item = PathBuf>)> {
        let hierarchies = || self.membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let own = hierarchies().find(|(controllers, _)| controllers.split(',').any(|name| name == controller));
        let (controllers, group) = own.or_else(|| hierarchies().find(|(controllers, _)| controllers.is_empty()))?;
        let root = self.mounts.join(controllers);
        Some((
            controllers.is_empty(),
            Path::new(group.trim_start_matches('/')).ancestors().map(move |group| root.join(group)),
        ))
    }
}

/// `ulimit -v`, in bytes.
pub fn address_space_limit() -> Option<usize> {
    getrlimit(Resource::As).current.map(|bytes| bytes as usize)
}

fn read(folder: &Path, file: &str) -> Option<String> {
    fs::read_to_string(folder.join(file)).ok()
}

/// `max` and -1 say that there is no limit.
fn number(text: &str) -> Option<u64> {
    text.trim().parse().ok().filter(|&number| number > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(membership: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let mounts = tempfile::tempdir().unwrap();
        for (path, text) in files.iter().map(|(name, text)| (mounts.path().join(name), text)) {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        let groups = Groups { membership: membership.to_owned(), mounts: mounts.path().to_owned() };
        (groups.memory_limit(), groups.processor_limit())
    }

    #[test]
    fn the_tightest_enclosing_group_binds() {
        let files = [
            ("a/memory.max", "1000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/cpu.max", "150000 100000\n"),
            ("a/cpu.max", "max 100000\n"),
        ];
        assert_eq!(limits("0::/a/b\n", &files), (Some(1000), Some(2)));
        assert_eq!(limits("0::/elsewhere\n", &files), (None, None));
    }

    #[test]
    fn a_version_1_container_sees_its_group_as_the_root() {
        let files = [
            ("memory/memory.limit_in_bytes", "2000\n"),
            ("cpu,cpuacct/cpu.cfs_quota_us", "50000\n"),
            ("cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
        ];
        assert_eq!(
            limits("5:cpuset:/\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n0::/\n", &files),
            (Some(2000), Some(1))
        );
    }
}
