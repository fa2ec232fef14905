//! The addon that `strprof record` loads into Node.js. It says what V8 did, and the library draws the
//! conclusions. Each module imports only from those after it, and only `v8` knows V8's internals.

/// The script for `node --require`. It loads `strprof.node` from its own folder.
pub const PRELOAD: &str = include_str!("preload.cjs");
/// The variable that names the folder in which processes leave their profiles. Scripts that a loader
/// has rewritten are left there too, each under its fingerprint.
pub const FOLDER_VARIABLE: &str = "STRPROF_RECORD_FOLDER";
/// The one that names the folder to which the names of files are made relative.
pub const ROOT_VARIABLE: &str = "STRPROF_RECORD_ROOT";
/// What follows the name of a script that is not what its file holds.
pub const TRANSFORMED: &str = " (transformed)";

macro_rules! where_supported {
    ($($item:item)*) => {
        $(#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))] $item)*
    };
}

where_supported! {
    mod addon;
    mod session;
    mod watcher;
    mod strings;
    mod clock;
    mod places;
    mod scripts;
    mod v8;
}
