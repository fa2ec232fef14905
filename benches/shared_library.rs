//! `libstrprof.so`, opened at run time, which is the slowest way to link.

use crate::streams::Abi;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use strprof::Profile;
use strprof_testing::build::c_libraries;
use strprof_testing::{Folder, load};

fn c_path(path: PathBuf) -> CString {
    CString::new(path.into_os_string().into_vec()).unwrap()
}

/// # Safety
/// `F` is the type of a pointer to the function `name`.
unsafe fn function<F>(name: &CStr) -> F {
    let path = c_path(c_libraries().join("libstrprof.so"));
    // SAFETY: both texts end in a NUL, the library is never closed, and the caller vouches for `F`.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "cannot open {path:?}");
        let address = libc::dlsym(library, name.as_ptr());
        assert!(!address.is_null(), "there is no {name:?}");
        std::mem::transmute_copy(&address)
    }
}

/// Calls `replay` twice on a new profiler, and returns the second call's profile and result.
pub fn second_of_two<T>(replay: impl Fn(&Abi<'_, c_void>) -> T) -> (Profile, T) {
    type Pointer = *mut c_void;
    let folder = Folder::default();
    // SAFETY: each type is as in `strprof.h`, and the profiler is freed after its last use.
    let result = unsafe {
        let profiler = function::<extern "C" fn() -> Pointer>(c"strprof_new")();
        let sink = Abi {
            target: &*profiler,
            latin1: function(c"strprof_record_latin1"),
            utf16: function(c"strprof_record_utf16"),
            utf8: function(c"strprof_record_utf8"),
            unscanned: function(c"strprof_record_unscanned"),
            concat: function(c"strprof_record_concat"),
            empty_request: function(c"strprof_record_empty_request"),
            single_char_request: function(c"strprof_record_single_char_request"),
        };
        replay(&sink);
        let stretch =
            function::<extern "C" fn(Pointer) -> Pointer>(c"strprof_stretch_begin")(profiler);
        let result = replay(&sink);
        let end: extern "C" fn(Pointer, *const c_char) -> c_int = function(c"strprof_stretch_end");
        assert_eq!(end(stretch, c_path(folder.join("profile.json")).as_ptr()), 0);
        function::<extern "C" fn(Pointer)>(c"strprof_free")(profiler);
        result
    };
    (load(folder.join("profile.json")), result)
}
