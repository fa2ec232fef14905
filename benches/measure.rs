//! Timing on a noisy machine: the contenders take turns, and are compared round by round.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use strprof_testing::{Folder, Run};

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// Each contender's results, by round. Each round starts with another contender.
pub fn interleave<T>(
    rounds: usize,
    contenders: usize,
    mut run: impl FnMut(usize) -> T,
) -> Vec<Vec<T>> {
    let mut results = Vec::from_iter((0..contenders).map(|_| Vec::new()));
    for round in 0..rounds {
        for contender in (0..contenders).map(|turn| (turn + round) % contenders) {
            results[contender].push(run(contender));
        }
    }
    results
}

/// The first quartile, the median and the third quartile.
pub fn quartiles(values: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}

pub fn median(values: &[f64]) -> f64 {
    quartiles(values.iter().copied())[1]
}

/// The median of the rounds' ratios.
pub fn ratio(a: &[f64], b: &[f64]) -> f64 {
    quartiles(a.iter().zip(b).map(|(a, b)| a / b))[1]
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logs = Vec::from_iter(values.into_iter().map(f64::ln));
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

/// What a process and its children used.
#[derive(Clone, Copy)]
pub struct Usage {
    pub wall: f64,
    pub cpu: f64,
}

/// Runs a command, whose output must hold `expected`.
#[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
pub fn usage(command: &mut Command, expected: &str) -> Usage {
    let folder = Folder::default();
    command.stdout(std::fs::File::create(folder.join("out")).unwrap()).stderr(Stdio::null());
    // SAFETY: `rusage` is plain integers.
    let (mut status, mut used): (_, libc::rusage) = (0, unsafe { std::mem::zeroed() });
    let wall = seconds(|| {
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        // SAFETY: the child is ours, and the out-pointers are valid.
        unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut used) };
    });
    let output = std::fs::read(folder.join("out")).unwrap();
    assert!(
        status == 0 && String::from_utf8_lossy(&output).contains(expected),
        "{command:?} ended with {status}, or did not print {expected:?}"
    );
    let time = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Usage { wall, cpu: time(used.ru_utime) + time(used.ru_stime) }
}

/// The CPU seconds of two commands that share one processor. The system lets them take turns every few
/// milliseconds, so whatever else slows the machine slows both alike. It suits programs of one thread.
pub fn side_by_side(commands: [Command; 2], expected: &str) -> [f64; 2] {
    static CALLERS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static CALLER: usize = CALLERS.fetch_add(1, Ordering::Relaxed));
    let caller = CALLER.with(|&caller| caller);
    let run = |mut command: Command| {
        keep_to_processor(caller);
        usage(&mut command, expected).cpu
    };
    std::thread::scope(|scope| {
        commands.map(|command| scope.spawn(move || run(command))).map(|run| run.join().unwrap())
    })
}

/// For the calling thread and its children. `index` goes round those that it may use.
fn keep_to_processor(index: usize) {
    // SAFETY: all zeroes are a valid set, and the size is its own.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        assert_eq!(libc::sched_getaffinity(0, size_of_val(&set), &mut set), 0);
        let allowed = (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set));
        let cpu = allowed.cycle().nth(index).unwrap();
        libc::CPU_ZERO(&mut set);
        libc::CPU_SET(cpu, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
    }
}

/// `command`, run by another program.
pub fn under(program: &str, options: &[&str], command: &Command) -> Command {
    let mut outer = Command::new(program);
    outer.args(options).arg(command.get_program()).args(command.get_args());
    outer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    outer.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    outer
}

/// The peak memory of a command. A child inherits its parent's peak, so a small parent starts it.
pub fn peak_mib(command: &Command) -> f64 {
    let stderr = under("time", &["--format=%M"], command).succeeds().stderr;
    stderr.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

/// The instructions that a command runs. Valgrind slows it down, so it gets no checkpoints, which
/// come by the clock.
pub fn instructions(command: &Command) -> f64 {
    let options = ["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"];
    let source = strprof_testing::repository("benches/seeded.c");
    let built = strprof_testing::build::cached("seeded", std::fs::read(&source).unwrap(), |at| {
        Command::new("cc").current_dir(at).args(["-shared", "-fPIC"]).arg(&source).succeeds();
    });
    let mut counter = under("valgrind", &options, command);
    counter.env("STRPROF_CHECKPOINT", "off").env("LD_PRELOAD", built.join("a.out"));
    let stderr = counter.succeeds().stderr;
    stderr.rsplit_once("refs:").unwrap().1.trim().replace(',', "").parse().unwrap()
}
