//! What checkpoints cost a process that lasts, once its tables are full.

use crate::Targets;
use crate::limits::overflow;
use crate::measure::seconds;
use std::cell::Cell;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};
use strprof::Text;
use strprof_testing::{Folder, Run};

const KIND: &str = "SERVICE";
const FULL: usize = 20_000_000;
const MINUTE: Duration = Duration::from_mins(1);

fn field(file: &str, name: &str) -> f64 {
    let text = std::fs::read_to_string(file).unwrap();
    text.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// The megabytes written, and the CPU seconds of all threads but this one.
fn used() -> [f64; 2] {
    let [all, own] = [libc::CLOCK_PROCESS_CPUTIME_ID, libc::CLOCK_THREAD_CPUTIME_ID].map(|clock| {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the out-pointer is valid.
        unsafe { libc::clock_gettime(clock, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    });
    [field("/proc/self/io", "wchar:") / 1e6, all - own]
}

/// Prints the megabytes written in a minute, and the percent of a CPU that writing took. It measures
/// from the end of one checkpoint to the end of another, and over a minute at least.
fn serve(strings_a_second: usize) {
    overflow(FULL);
    let serve_until_written = |least: Duration| {
        let (start, mut written) = (Instant::now(), [used()[0]; 3]);
        while start.elapsed() < least || written[0] == written[1] || written[1] != written[2] {
            (0..strings_a_second).for_each(|_| strprof::record_string!(Text::Utf8("request")));
            sleep(Duration::from_secs(1));
            written = [written[1], written[2], used()[0]];
        }
        (start.elapsed().as_secs_f64(), used())
    };
    // The checkpoint of the filling is not the service's.
    let (_, before) = serve_until_written(Duration::from_secs(5));
    let (seconds, after) = serve_until_written(MINUTE);
    println!(
        "{} {}",
        (after[0] - before[0]) / seconds * 60.0,
        (after[1] - before[1]) / seconds * 100.0
    );
}

thread_local!(static PREPARED: Cell<Option<Instant>> = const { Cell::new(None) });

/// Handlers run in the reverse order of their installing, so this one runs after the profiler's.
extern "C" fn note_prepared() {
    PREPARED.set(Some(Instant::now()));
}

/// How long `fork` waits for the profiler. The rest of its time is the system's own work.
fn fork_seconds() -> f64 {
    let start = Instant::now();
    // SAFETY: the child only leaves, and is then reaped.
    unsafe {
        match libc::fork() {
            0 => libc::_exit(0),
            child => libc::waitpid(child, std::ptr::null_mut(), 0),
        }
    };
    (PREPARED.take().unwrap() - start).as_secs_f64()
}

/// Prints the longest that a string or a new thread took, in milliseconds, beside 16 full threads.
/// Then the same for `fork`.
fn wait() {
    // SAFETY: the handler is a plain function.
    unsafe { libc::pthread_atfork(Some(note_prepared), None, None) };
    let full = std::sync::Arc::new(std::sync::Barrier::new(17));
    for full in vec![full.clone(); 16] {
        thread::spawn(move || (overflow(FULL / 10), full.wait(), sleep(MINUTE * 9)));
    }
    full.wait();
    let (start, mut longest) = (Instant::now(), 0.0f64);
    let mut longest_fork = 0.0f64;
    overflow(0);
    while start.elapsed() < MINUTE {
        longest = longest.max(seconds(|| strprof::record_string!(Text::Unscanned(1 << 20))));
        longest =
            longest.max(thread::spawn(|| seconds(|| _ = strprof::start("new"))).join().unwrap());
        longest_fork = longest_fork.max(fork_seconds());
        sleep(Duration::from_millis(5));
    }
    println!("{} {}", longest * 1e3, longest_fork * 1e3);
}

pub fn run_if_child() -> bool {
    match std::env::var(KIND).as_deref() {
        Ok("idle") => serve(1),
        Ok("busy") => serve(1_000_000),
        Ok(_) => wait(),
        Err(_) => return false,
    }
    true
}

pub fn run(targets: &mut Targets) {
    let child = |kind: &'static str| {
        thread::spawn(move || {
            let folder = Folder::default();
            let stdout =
                folder.command(std::env::current_exe().unwrap()).env(KIND, kind).succeeds().stdout;
            assert!(folder.profile().meta.folded);
            Vec::from_iter(stdout.split_whitespace().map(|figure| figure.parse::<f64>().unwrap()))
        })
    };
    // They mostly sleep, so they run side by side.
    let [idle, busy, waits] =
        ["idle", "busy", "waits"].map(child).map(|child| child.join().unwrap());
    targets.at_most("A nearly idle service, written a minute", 10.0, idle[0], " MB");
    targets.at_most("A nearly idle service, CPU", 0.1, idle[1], "%");
    targets.at_most("A busy service, written a minute", 100.0, busy[0], " MB");
    targets.at_most("A busy service, CPU of checkpoints", 1.0, busy[1], "%");
    targets.at_most("The longest wait of a string or of start", 10.0, waits[0], " ms");
    targets.at_most("The longest wait of fork", 10.0, waits[1], " ms");
}
