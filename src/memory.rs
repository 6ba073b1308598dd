//! How much memory a statement may hold unless its session says otherwise.

use std::sync::LazyLock;

/// The host program, the cache and other statements need the rest.
const SHARE: u64 = 4;

pub(crate) static DEFAULT_LIMIT: LazyLock<usize> =
    LazyLock::new(|| (available() / SHARE).try_into().unwrap_or(usize::MAX));

/// The least of the machine's memory, the limits of the process's control groups, and its own limits.
#[cfg(target_os = "linux")]
fn available() -> u64 {
    use std::fs::read_to_string;
    use std::path::Path;

    use rustix::process::{Resource, getrlimit};

    let machine = rustix::system::sysinfo();
    #[allow(clippy::useless_conversion, reason = "it is narrower on some processors")]
    let physical = u64::from(machine.totalram).saturating_mul(machine.mem_unit.into());
    let own = [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current);

    // A line is `number:controllers:path`, with no controllers in version 2.
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let of_groups = groups.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", path] => Some(("/sys/fs/cgroup", path, "memory.max")),
        [_, "memory", path] => Some(("/sys/fs/cgroup/memory", path, "memory.limit_in_bytes")),
        _ => None,
    });
    let files = of_groups.flat_map(|(root, path, file)| {
        Path::new(path).ancestors().map(move |group| format!("{root}{}/{file}", group.display()))
    });
    let limits = files.filter_map(|file| read_to_string(file).ok()?.trim().parse().ok());
    own.chain(limits).fold(physical, u64::min)
}

#[cfg(not(target_os = "linux"))]
fn available() -> u64 {
    8 << 30
}
