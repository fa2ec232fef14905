//! Making profilers, handing them over, and getting their results.

use super::{Profiler, c_bytes, name, with};
use crate::fault::{guard, has_room};
use crate::os::{self, path_from_bytes};
use crate::report::{self, Layout, Rows};
use crate::runtime::{self, with_room};
use crate::{Options, Profile, Settings, Stretch, StringProfiler};
use std::ffi::{c_char, c_int};

/// For `strprof_new_with`: track live bytes.
pub const STRPROF_TRACK_LIVE: u32 = 1;
/// For `strprof_new_with`: track duplicates.
pub const STRPROF_TRACK_DUPLICATES: u32 = 2;
/// For `strprof_new_with`: record only the samples.
pub const STRPROF_TRACK_SAMPLES: u32 = 4;

/// For `strprof_print`: every row.
pub const STRPROF_PRINT_ALL: u32 = 1;
/// For `strprof_print`: the layout advice in place of the report.
pub const STRPROF_PRINT_ADVICE: u32 = 2;

const FAILED: c_int = -1;

/// A private profiler, owned by the calling thread. It prints and writes nothing by itself.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_new() -> *mut StringProfiler {
    strprof_new_with(Options::default().sample_bytes, 0)
}

/// The same, with a mean gap between stack samples and any of `STRPROF_TRACK_*`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_new_with(sample_bytes: u64, track: u32) -> *mut StringProfiler {
    let (live, duplicates) =
        (track & STRPROF_TRACK_LIVE != 0, track & STRPROF_TRACK_DUPLICATES != 0);
    let options = Options {
        sample_bytes,
        sampled: track & STRPROF_TRACK_SAMPLES != 0,
        live,
        duplicates,
        ..Options::default()
    };
    boxed(|| has_room(crate::record::MIN_ROOM).then(|| StringProfiler::with_options(options)))
}

/// Calls `strprof_start`, and adds a runtime to the process-wide profile. Its profiler records on
/// whichever thread runs it, and keeps its callbacks, findings, live bytes and duplicates when it
/// moves. Free it after the runtime's last string. Returns null when `STRPROF=off`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_open(engine: *const c_char) -> *mut StringProfiler {
    // SAFETY: the module's contract.
    boxed(|| runtime::open_runtime(&name(unsafe { c_bytes(engine) })))
}

fn boxed(make: impl FnOnce() -> Option<StringProfiler>) -> *mut StringProfiler {
    guard(make).flatten().map_or(std::ptr::null_mut(), |made| Box::into_raw(Box::new(made)))
}

/// Frees a private profiler, or a runtime's. On one from `strprof_start` it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_free(profiler: *mut StringProfiler) {
    // SAFETY: the module's contract. A profiler that does not last is a `Box`.
    guard(|| unsafe {
        if profiler.as_ref().is_some_and(|profiler| !profiler.is_lasting()) {
            drop(Box::from_raw(profiler));
        }
    });
}

/// Changes a setting of the process-wide profile, as its environment variable would. Call it before
/// `strprof_start`. Returns 0, or says on standard error what is wrong.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_set(variable: *const c_char, value: *const c_char) -> c_int {
    // SAFETY: the module's contract.
    let (variable, value) = unsafe { (c_bytes(variable), c_bytes(value)) };
    status(|| {
        let change = |settings: &mut Settings| {
            settings.set(&name(variable), path_from_bytes(value.unwrap_or_default()))
        };
        runtime::change_settings(change).map_err(|error| error.to_string())
    })
}

/// Attaches the calling thread to the process-wide profile, which is dumped at exit. Each thread
/// that runs scripts calls it. Returns null when `STRPROF=off`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_start(engine: *const c_char) -> *mut StringProfiler {
    // SAFETY: the module's contract.
    let profiler = crate::start(&name(unsafe { c_bytes(engine) })).profiler();
    profiler.map_or(std::ptr::null_mut(), |profiler| std::ptr::from_ref(profiler).cast_mut())
}

/// Gives up ownership, for another thread to claim. Returns false if the caller is not the owner.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_release(profiler: Profiler<'_>) -> bool {
    profiler.is_none_or(StringProfiler::release)
}

/// Makes the calling thread the owner. Returns false if there is one already.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_claim(profiler: Profiler<'_>) -> bool {
    profiler.is_none_or(StringProfiler::claim)
}

/// Writes the profile file: the whole process's, unless the profiler is private. Returns 0, or
/// says on standard error what went wrong. With a null profiler it only fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_save(
    profiler: Option<&StringProfiler>,
    path: *const c_char,
) -> c_int {
    // SAFETY: the module's contract.
    let path = unsafe { c_bytes(path) };
    profiler.map_or(FAILED, |profiler| save(|| profile(profiler), path))
}

/// Prints the report of the same profile on standard error. `flags` are any of `STRPROF_PRINT_*`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_print(profiler: Option<&StringProfiler>, flags: u32) {
    let text = |profile: &Profile| match flags {
        _ if flags & STRPROF_PRINT_ADVICE != 0 => {
            let tables = report::advice(profile, &Layout::of(profile));
            tables.iter().map(|table| format!("{table}\n")).collect()
        }
        _ if flags & STRPROF_PRINT_ALL != 0 => report::text(profile, Rows::All),
        _ => report::text(profile, Rows::Top),
    };
    with(profiler, |profiler| {
        guard(|| with_room(|| os::write_stderr(&[&text(&profile(profiler))])));
    });
}

/// Saves the process-wide profile and prints its report now. The dump at exit still comes.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_dump() {
    crate::dump();
}

/// Makes the last dump now, for a host that is about to skip its exit handlers. `interrupted_by`
/// names what cut the run short, or is null. It must not be called from a signal handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_finish(interrupted_by: *const c_char) {
    // SAFETY: the module's contract.
    crate::finish(&name(unsafe { c_bytes(interrupted_by) }));
}

/// Says that the run is no success, though it goes on, so that `strprof check` passes no budget on
/// it. An exit status other than 0 says the same by itself, with glibc.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_fail(reason: *const c_char) {
    // SAFETY: the module's contract.
    crate::fail(&name(unsafe { c_bytes(reason) }));
}

/// Starts a stretch of this thread's run. End it before the profiler is freed.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_stretch_begin(profiler: Profiler<'_>) -> Option<Box<Stretch<'_>>> {
    profiler.and_then(|profiler| guard(|| with_room(|| Box::new(profiler.stretch())))?)
}

/// Writes the profile of just the stretch, and frees it. Returns as `strprof_save` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_stretch_end(
    stretch: Option<Box<Stretch<'_>>>,
    path: *const c_char,
) -> c_int {
    // SAFETY: the module's contract.
    let path = unsafe { c_bytes(path) };
    stretch.map_or(FAILED, |stretch| save(|| stretch.profile(), path))
}

fn profile(profiler: &StringProfiler) -> Profile {
    if profiler.is_private() { profiler.snapshot() } else { crate::snapshot() }
}

fn save(profile: impl FnOnce() -> Profile, path: Option<&[u8]>) -> c_int {
    path.map_or(FAILED, |path| {
        status(|| {
            let path = path_from_bytes(path);
            profile()
                .save(&path)
                .map_err(|error| format!("cannot write {}: {error}", path.display()))
        })
    })
}

fn status(work: impl FnOnce() -> Result<(), String>) -> c_int {
    let result = guard(|| with_room(|| work().inspect_err(|error| runtime::warn(error))));
    if matches!(result, Some(Some(Ok(())))) { 0 } else { FAILED }
}
