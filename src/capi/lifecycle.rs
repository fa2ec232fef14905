//! Making profilers, handing them over, and getting their results.

use super::{Profiler, c_bytes, guard, name, with};
use crate::report::{self, Layout, Rows};
use crate::runtime::{self, path_from_bytes};
use crate::{Handle, Options, Profile, Settings, Stretch, StringProfiler};
use std::ffi::{c_char, c_int};

/// For `strprof_new_with`: track live bytes.
pub const STRPROF_TRACK_LIVE: u32 = 1;
/// For `strprof_new_with`: track duplicates.
pub const STRPROF_TRACK_DUPLICATES: u32 = 2;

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
    let options = Options { sample_bytes, live, duplicates, ..Options::default() };
    guard(std::ptr::null_mut(), || Box::into_raw(Box::new(StringProfiler::with_options(options))))
}

/// Frees a private profiler. On one from `strprof_start` it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_free(profiler: *mut StringProfiler) {
    // SAFETY: the module's contract. A profiler that is not the process's is a `Box`.
    guard((), || unsafe {
        if profiler.as_ref().is_some_and(|profiler| runtime::find(profiler).is_none()) {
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
    guard(FAILED, || {
        let change = |settings: &mut Settings| {
            settings.set(&name(variable), path_from_bytes(value.unwrap_or_default()))
        };
        status(runtime::change_settings(change).map_err(|error| error.to_string()))
    })
}

/// Attaches the calling thread to the process-wide profile, which is dumped at exit. Each thread
/// that runs scripts calls it. Returns null when `STRPROF=off`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_start(engine: *const c_char) -> *mut StringProfiler {
    // SAFETY: the module's contract.
    let profiler = guard(None, || crate::start(&name(unsafe { c_bytes(engine) })).profiler());
    profiler.map_or(std::ptr::null_mut(), |profiler| std::ptr::from_ref(profiler).cast_mut())
}

/// Gives up ownership, for another thread to claim. Returns false if the caller is not the owner.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_release(profiler: Profiler<'_>) -> bool {
    hand_over(profiler, Handle::release, StringProfiler::release)
}

/// Makes the calling thread the owner. Returns false if there is one already.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_claim(profiler: Profiler<'_>) -> bool {
    hand_over(profiler, Handle::claim, StringProfiler::claim)
}

fn hand_over(
    profiler: Profiler<'_>,
    attached: fn(Handle) -> bool,
    private: fn(&StringProfiler) -> bool,
) -> bool {
    guard(false, || {
        profiler.is_none_or(|profiler| {
            runtime::find(profiler)
                .map_or_else(|| private(profiler), |found| attached(Handle(Some(found))))
        })
    })
}

/// Writes the profile file: the whole process's, for a profiler from `strprof_start`. Returns 0, or
/// says on standard error what went wrong. With a null profiler it only fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_save(
    profiler: Option<&StringProfiler>,
    path: *const c_char,
) -> c_int {
    // SAFETY: the module's contract.
    let path = unsafe { c_bytes(path) };
    profiler.map_or(FAILED, |profiler| guard(FAILED, || save(&profile(profiler), path)))
}

/// Prints the report of the same profile on standard error. `flags` are any of `STRPROF_PRINT_*`.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_print(profiler: Option<&StringProfiler>, flags: u32) {
    with(profiler, |profiler| {
        let profile = profile(profiler);
        runtime::print(&if flags & STRPROF_PRINT_ADVICE != 0 {
            report::advice(&profile, &Layout::default())
                .iter()
                .map(|table| format!("{table}\n"))
                .collect()
        } else {
            report::text(
                &profile,
                if flags & STRPROF_PRINT_ALL != 0 { Rows::All } else { Rows::Top },
            )
        });
    });
}

/// Saves the process-wide profile and prints its report now. The dump at exit still comes.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_dump() {
    guard((), crate::dump);
}

/// Makes the last dump now, for a host that is about to skip its exit handlers. `interrupted_by`
/// names what cut the run short, or is null. It must not be called from a signal handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_finish(interrupted_by: *const c_char) {
    // SAFETY: the module's contract.
    guard((), || crate::finish(&name(unsafe { c_bytes(interrupted_by) })));
}

/// Starts a stretch of this thread's run. End it before the profiler is freed.
#[unsafe(no_mangle)]
pub extern "C" fn strprof_stretch_begin(profiler: Profiler<'_>) -> Option<Box<Stretch<'_>>> {
    guard(None, || profiler.map(|profiler| Box::new(profiler.stretch())))
}

/// Writes the profile of just the stretch, and frees it. Returns as `strprof_save` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn strprof_stretch_end(
    stretch: Option<Box<Stretch<'_>>>,
    path: *const c_char,
) -> c_int {
    // SAFETY: the module's contract.
    let path = unsafe { c_bytes(path) };
    stretch.map_or(FAILED, |stretch| guard(FAILED, || save(&stretch.profile(), path)))
}

fn profile(profiler: &StringProfiler) -> Profile {
    if runtime::find(profiler).is_some() { crate::snapshot() } else { profiler.snapshot() }
}

fn save(profile: &Profile, path: Option<&[u8]>) -> c_int {
    let Some(path) = path.map(path_from_bytes) else { return FAILED };
    status(profile.save(&path).map_err(|error| format!("cannot write {}: {error}", path.display())))
}

fn status(result: Result<(), String>) -> c_int {
    result.inspect_err(|error| runtime::warn(error)).map_or(FAILED, |()| 0)
}
