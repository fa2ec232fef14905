//! Node takes options from an `--env-file` or a file of configuration only if `NODE_OPTIONS` is not set, and
//! `strprof record` has set it. So such a process starts again without it, before any of the program has run.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The arguments or the variables as the process was given them. Node has changed its copies.
fn as_given(file: &str) -> io::Result<Vec<OsString>> {
    let bytes = std::fs::read(format!("/proc/self/{file}"))?;
    let items = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|&byte| byte == 0);
    Ok(items.map(|item| OsStr::from_bytes(item).into()).collect())
}

/// Node has marked the descriptors that it was given to be closed. They come before its own, of which the
/// first is for polling.
fn keep_descriptors() {
    let is_given = |descriptor: &i32| {
        let target = std::fs::read_link(format!("/proc/self/fd/{descriptor}"));
        target.is_ok_and(|target| !target.as_os_str().as_bytes().starts_with(b"anon_inode:"))
    };
    for descriptor in (0..).take_while(is_given) {
        // SAFETY: it takes only numbers.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, 0) };
    }
}

/// `option` is put first on the command line. It returns only if it fails.
pub fn with_option(option: &str) -> io::Result<()> {
    let (arguments, variables) = (as_given("cmdline")?, as_given("environ")?);
    let variables = variables.iter().filter_map(|variable| {
        let (name, rest) = variable.as_bytes().split_at(memchr::memchr(b'=', variable.as_bytes())?);
        (name != b"NODE_OPTIONS").then(|| (OsStr::from_bytes(name), OsStr::from_bytes(&rest[1..])))
    });
    let mut node = Command::new(std::env::current_exe()?);
    node.arg0(&arguments[0]).arg(option).args(&arguments[1..]).env_clear().envs(variables);
    keep_descriptors();
    Err(node.exec())
}
