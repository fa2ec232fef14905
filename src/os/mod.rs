//! What differs by operating system. It imports nothing else from this crate.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
#[allow(unsafe_code)]
mod system;

pub use system::*;

/// What the operating system is to call. None may unwind.
pub struct Hooks {
    /// Its argument is the exit status, or 0 where the system does not tell.
    pub at_exit: fn(i32),
    pub at_thread_exit: fn(),
    #[cfg_attr(not(unix), allow(dead_code))]
    pub before_fork: fn(),
    /// Its argument is whether this is the child.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub after_fork: fn(bool),
}

/// What the calling thread has done so far.
#[derive(Clone, Copy)]
pub struct Usage {
    pub cpu_us: u64,
    /// By this another thread can read its [`cpu_us`].
    pub clock: u64,
    /// How often it went to sleep, where the system tells that from being pre-empted.
    pub sleeps: Option<u64>,
}

/// A number that no other living thread has, and is a multiple of 4 and never 0. In a library, reading a thread-local
/// is compiled as a call, which makes its caller save every register.
#[allow(unsafe_code)]
#[inline(always)]
pub fn thread_address() -> usize {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    // SAFETY: by the ABI, the first word of a thread's control block is its own address.
    unsafe {
        let address;
        std::arch::asm!("mov {}, fs:0", out(reg) address, options(nostack, preserves_flags, readonly, pure));
        address
    }
    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    {
        thread_local!(static MARKER: u32 = const { 0 });
        MARKER.with(|marker| std::ptr::from_ref(marker).addr())
    }
}
