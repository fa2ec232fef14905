//! ChakraCore's method in plain Rust, behind a C call. It always works on UTF-16.

use hashbrown::HashMap;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

thread_local!(static THREAD: u8 = const { 0 });

fn thread() -> usize {
    THREAD.with(|marker| std::ptr::from_ref(marker).addr())
}

#[derive(Default)]
struct Tables {
    /// ASCII, Latin-1, UTF-16.
    lengths: HashMap<usize, [u64; 3]>,
    concats: HashMap<(usize, usize), [u64; 4]>,
    max_length: usize,
    nul_chars: u64,
    nul_strings: u64,
}

pub struct Baseline {
    owner: usize,
    tables: RefCell<Tables>,
    requests: [AtomicU64; 2],
}

/// Strings by need, the longest, NULs, strings with them, concatenations, and both kinds of request.
pub type Answer = [u64; 9];

impl Baseline {
    pub fn new() -> Self {
        Self { owner: thread(), tables: RefCell::default(), requests: Default::default() }
    }

    pub fn answer(&self) -> Answer {
        let tables = self.tables.borrow();
        let [ascii, latin1, utf16] =
            [0, 1, 2].map(|need| tables.lengths.values().map(|counts| counts[need]).sum());
        let [empty, single] = self.requests.each_ref().map(|count| count.load(Ordering::Relaxed));
        [
            ascii,
            latin1,
            utf16,
            tables.max_length as u64,
            tables.nul_chars,
            tables.nul_strings,
            tables.concats.values().flatten().sum(),
            empty,
            single,
        ]
    }
}

/// The same figures of a profile. ChakraCore counts a string without content as ASCII.
pub fn answer_of(profile: &strprof::Profile) -> Answer {
    let (all, totals) = (profile.all_lengths(), &profile.totals);
    [
        all.ascii + all.unscanned,
        all.latin1,
        all.utf16,
        totals.max_length,
        totals.nul_chars,
        totals.nul_strings,
        totals.concats,
        totals.empty_requests,
        totals.single_char_requests,
    ]
}

/// # Safety
/// `units` is null or valid for `length` units.
pub unsafe extern "C" fn string(baseline: &Baseline, units: *const u16, length: usize) {
    if baseline.owner != thread() {
        return;
    }
    let units = match units.is_null() {
        true => &[],
        // SAFETY: the caller's contract.
        false => unsafe { std::slice::from_raw_parts(units, length) },
    };
    let mut need = 0;
    for &unit in units {
        if unit >= 0x100 {
            need = 2;
            break;
        } else if unit >= 0x80 {
            need = 1;
        }
    }
    let tables = &mut *baseline.tables.borrow_mut();
    let mut counts = tables.lengths.get(&length).copied().unwrap_or_default();
    counts[need] += 1;
    tables.lengths.insert(length, counts);
    tables.max_length = tables.max_length.max(length);
    let nuls = units.iter().filter(|&&unit| unit == 0).count() as u64;
    tables.nul_chars += nuls;
    tables.nul_strings += u64::from(nuls > 0);
}

pub extern "C" fn unscanned(baseline: &Baseline, length: usize) {
    // SAFETY: null is allowed.
    unsafe { string(baseline, std::ptr::null(), length) }
}

pub extern "C" fn concat(baseline: &Baseline, left: usize, right: usize, kind: u32) {
    if baseline.owner == thread() {
        baseline.tables.borrow_mut().concats.entry((left.min(20), right.min(20))).or_default()
            [kind as usize % 4] += 1;
    }
}

pub extern "C" fn empty_request(baseline: &Baseline) {
    baseline.requests[0].fetch_add(1, Ordering::Relaxed);
}

pub extern "C" fn single_char_request(baseline: &Baseline) {
    baseline.requests[1].fetch_add(1, Ordering::Relaxed);
}
