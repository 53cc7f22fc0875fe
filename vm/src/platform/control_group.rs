//! The limits of the process's control groups, of version 1 or 2.
//!
//! A group is bound by every group above it, so the limit that counts is the least on the way up.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The folders of the process's group and of those above it, for each controller that matters.
#[derive(Default)]
pub struct ControlGroups {
    memory: Vec<PathBuf>,
    cpu: Vec<PathBuf>,
}

impl ControlGroups {
    pub fn of_this_process() -> Self {
        let read = |path| fs::read(path).unwrap_or_default();
        Self::new(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo"))
    }

    fn new(groups: &[u8], mounts: &[u8]) -> Self {
        let find = |controller| folders(controller, groups, mounts).unwrap_or_default();
        Self { memory: find(b"memory"), cpu: find(b"cpu") }
    }

    /// In bytes.
    pub fn memory(&self) -> Option<u64> {
        let own = |folder: &PathBuf| {
            number(folder, "memory.max").or_else(|| number(folder, "memory.limit_in_bytes"))
        };
        // Version 1 also tells of the groups above those that a container can see.
        let inherited = self.memory.first().and_then(|folder| {
            let statistics = read(folder, "memory.stat")?;
            let mut lines = statistics.lines();
            lines.find_map(|line| line.strip_prefix("hierarchical_memory_limit "))?.parse().ok()
        });
        self.memory.iter().filter_map(own).chain(inherited).min()
    }

    /// The quota of processor time, rounded up to whole processors.
    pub fn processors(&self) -> Option<u64> {
        let own = |folder: &PathBuf| {
            let (quota, period): (u64, u64) = match read(folder, "cpu.max") {
                Some(text) => {
                    let (quota, period) = text.trim().split_once(' ')?;
                    (quota.parse().ok()?, period.parse().ok()?)
                }
                None => (number(folder, "cpu.cfs_quota_us")?, number(folder, "cpu.cfs_period_us")?),
            };
            (quota > 0 && period > 0).then(|| quota.div_ceil(period))
        };
        self.cpu.iter().filter_map(own).min()
    }
}

fn read(folder: &Path, file: &str) -> Option<String> {
    fs::read_to_string(folder.join(file)).ok()
}

/// Reads a limit from a file. "Unlimited" is written as `max` or `-1`, which do not parse and so give `None`.
fn number(folder: &Path, file: &str) -> Option<u64> {
    read(folder, file)?.trim().parse().ok()
}

fn split(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(move |&byte| byte == separator)
}

/// The folders of the process's group and its ancestors, for one controller. If no version 1 line of `groups` names the
/// controller, this uses the version 2 line, which names none.
fn folders(controller: &[u8], groups: &[u8], mounts: &[u8]) -> Option<Vec<PathBuf>> {
    let group_of = |wanted: &[u8]| {
        split(groups, b'\n').find_map(|line| {
            let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
            split(fields.next()?, b',').find(|&name| name == wanted)?;
            Some(Path::new(OsStr::from_bytes(fields.next()?)))
        })
    };
    let in_version_1 = group_of(controller);
    let group = in_version_1.or_else(|| group_of(b""))?;
    let has_controller = |mount: &Mount| match in_version_1 {
        Some(_) => {
            mount.kind == b"cgroup" && split(mount.options, b',').any(|name| name == controller)
        }
        None => mount.kind == b"cgroup2",
    };
    // Prefer a mount whose root contains the group. In a container the mount may be the group itself, renamed.
    let mounts = split(mounts, b'\n').filter_map(Mount::parse).filter(has_controller);
    let mount = mounts
        .min_by_key(|mount| (!group.starts_with(&mount.root), mount.root.as_os_str().len()))?;
    let below = group.strip_prefix(&mount.root).ok().filter(|below| !below.starts_with(".."));
    Some(below.unwrap_or(Path::new("")).ancestors().map(|path| mount.point.join(path)).collect())
}

/// A line of `mountinfo`.
struct Mount<'t> {
    root: PathBuf,
    point: PathBuf,
    kind: &'t [u8],
    options: &'t [u8],
}

impl<'t> Mount<'t> {
    fn parse(line: &'t [u8]) -> Option<Self> {
        let mut fields = split(line, b' ');
        let root = unescape(fields.nth(3)?);
        let point = unescape(fields.next()?);
        fields.find(|&field| field == b"-")?;
        Some(Self { root, point, kind: fields.next()?, options: fields.nth(1)? })
    }
}

/// The kernel writes white space and backslashes as a backslash and three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = split(field, b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        path.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        path.extend(rest);
    }
    OsStr::from_bytes(&path).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `mounts`, `TOP` stands for the folder that holds the files. Its name has a space.
    fn limits(groups: &str, mounts: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let top = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
        for (name, text) in files {
            let path = top.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        let mounts = mounts.replace("TOP", &top.path().to_str().unwrap().replace(' ', "\\040"));
        let groups = ControlGroups::new(groups.as_bytes(), mounts.as_bytes());
        (groups.memory(), groups.processors())
    }

    #[test]
    fn version_2_takes_the_least_limit_on_the_way_up() {
        let mounts =
            "9 1 0:5 / /proc rw - proc proc rw\n30 1 0:9 / TOP rw shared:4 - cgroup2 none rw\n";
        let files = [
            ("a/memory.max", "4096"),
            ("a/b:1/memory.max", "8192"),
            ("a/b:1/c/memory.max", "max"),
            ("a/b:1/cpu.max", "150000 100000"),
            ("a/b:1/c/cpu.max", "max 100000"),
            ("other/memory.max", "1"),
        ];
        assert_eq!(limits("0::/a/b:1/c\n", mounts, &files), (Some(4096), Some(2)));
        assert_eq!(limits("0::/\n", mounts, &files), (None, None));
        assert_eq!(limits("", "", &files), (None, None));
    }

    #[test]
    fn version_1_has_a_mount_for_each_controller_whose_root_may_be_any_group() {
        let groups = "5:cpuset:/\n4:memory:/box/7/job\n3:cpu,cpuacct:/elsewhere\n0::/\n";
        let mounts = "1 1 0:1 / TOP/set rw - cgroup cgroup rw,cpuset\n\
                      2 1 0:2 /box/7 TOP/memory rw - cgroup cgroup rw,memory\n\
                      3 1 0:3 /box/7 TOP/cpu rw - cgroup cgroup rw,cpu,cpuacct\n\
                      4 1 0:4 / TOP/unified rw - cgroup2 cgroup2 rw\n";
        let mut files = vec![
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/job/memory.limit_in_bytes", "8192"),
            ("cpu/cpu.cfs_quota_us", "50000"),
            ("cpu/cpu.cfs_period_us", "100000"),
        ];
        assert_eq!(limits(groups, mounts, &files), (Some(8192), Some(1)));
        files.push(("memory/job/memory.stat", "cache 0\nhierarchical_memory_limit 4096"));
        files.push(("cpu/cpu.cfs_quota_us", "-1"));
        assert_eq!(limits(groups, mounts, &files), (Some(4096), None));
    }
}
