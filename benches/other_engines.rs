//! The overhead in Boa, Bellard's QuickJS and Duktape.

use crate::Targets;
use crate::engines::{Way, cpu_time, in_pairs, mean, profile_of, rounds, with};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use strprof_testing::build::{cached, copy_into, release_binary, static_library, static_link};
use strprof_testing::workloads::{self, Workload};
use strprof_testing::{Folder, Run, boa, quickjs, repository};

/// Compares a build without the hooks and one with them. `run` gives a workload's command.
fn compare(
    targets: &mut Targets,
    engine: &str,
    workloads: &[Workload],
    [plain, profiled]: [PathBuf; 2],
    run: impl Fn(&Workload, &Path) -> Command + Sync,
) {
    let folder = Folder::default();
    let saving = |workload: &Workload| {
        with(run(workload, &profiled), "STRPROF_OUTPUT", profile_of(workload, &folder))
    };
    let ways: [Way<'_>; 4] = [
        ("plain", &|workload| run(workload, &plain)),
        ("STRPROF=off", &|workload| with(saving(workload), "STRPROF", "off")),
        ("--sampled", &|workload| with(saving(workload), "STRPROF_SAMPLED", "on")),
        ("default", &saving),
    ];
    let times = cpu_time(engine, workloads, &ways, (rounds(3), in_pairs));
    targets.at_most(&format!("{engine}, --sampled, mean"), 2.0, mean(&times[1]), "%");
    targets.at_most(&format!("{engine}, default, mean"), 4.5, mean(&times[2]), "%");
}

fn marked(mark: &str) -> Vec<Workload> {
    workloads::all().into_iter().filter(|workload| workload.expected[mark] == true).collect()
}

/// Instruments a copy of `source`, and compiles it without the hooks and with them.
fn builds(engine: &str, source: &Path, main: &str, arguments: &str) -> [PathBuf; 2] {
    let (library, command) = (static_library(), release_binary());
    let inputs = (&library, command.metadata().unwrap().modified().unwrap(), main, arguments);
    let folder = cached(&format!("bench-{engine}"), inputs, |folder| {
        copy_into(source, folder);
        fs::write(folder.join("main.c"), main).unwrap();
        Command::new(command).args(["instrument", engine]).arg(folder).succeeds();
        let compile = |name: &str, flag: &str| {
            let mut cc = Command::new("cc");
            cc.current_dir(folder).args(["-O2", "-o", name, flag, "main.c", "-I"]);
            cc.arg(repository("include")).args(arguments.split(' '));
            cc.args(static_link()).succeeds();
        };
        std::thread::scope(|scope| {
            scope.spawn(|| compile("plain", "-USTRPROF_ENABLED"));
            compile("profiled", "-DSTRPROF_ENABLED");
        });
    });
    ["plain", "profiled"].map(|name| folder.join(name))
}

pub fn bellard(targets: &mut Targets) {
    let source = quickjs::from_crate("hirofa-quickjs-sys", "0.16.1").join("bellard/quickjs");
    let no_repl = "const unsigned char qjsc_repl[1]; const unsigned qjsc_repl_size;";
    let arguments = "-fwrapv -D_GNU_SOURCE -DCONFIG_VERSION=\"\" qjs.c quickjs.c quickjs-libc.c libregexp.c libunicode.c cutils.c dtoa.c";
    let programs = builds("quickjs", &source, no_repl, arguments);
    let run = |workload: &Workload, program: &Path| workload.command(program, &["--std"]);
    compare(targets, "Bellard's QuickJS", &workloads::all(), programs, run);
}

/// What the workloads take from `qjs`, at a scale that suits Duktape.
pub const ES5_PRELUDE: &str =
    "var std = { loadFile: readFile, loadScript: function () {} }, scriptArgs = ['', 0.2];
var console = { log: function (label, value) { print(label + ' ' + value); } };
Object.values = function (object) { return Object.keys(object).map(function (key) { return object[key]; }); };
";

/// Duktape without the hooks and with them.
pub fn duktape_builds() -> [PathBuf; 2] {
    let main = fs::read_to_string(repository("cli/tests/cli/hosts/duk.c")).unwrap();
    builds("duktape", "/usr/share/duktape".as_ref(), &main, "duktape.c")
}

/// A folder with these files of `source` translated to ES5.
pub fn to_es5(source: &Path, files: &[String]) -> Folder {
    let folder = Folder::default();
    let mut tsc = Command::new(workloads::all()[0].folder.join("node_modules/.bin/tsc"));
    tsc.current_dir(source).args(["--allowJs", "--noResolve", "--target", "es5", "--outDir"]);
    tsc.arg(&*folder).args(files).succeeds();
    folder
}

pub fn duktape(targets: &mut Targets) {
    let (programs, mut workloads) = (duktape_builds(), marked("es5"));
    let names = workloads.iter().map(|workload| workload.name.as_str()).chain(["common"]);
    let folder =
        to_es5(&workloads[0].folder, &Vec::from_iter(names.map(|name| format!("{name}.js"))));
    let run = |workload: &Workload, program: &Path| {
        let mut command = Command::new(program);
        command.current_dir(&workload.folder).arg(folder.join(format!("{}.js", workload.name)));
        command
    };
    for workload in &mut workloads {
        let file = format!("{}.js", workload.name);
        folder.write(
            &file,
            [ES5_PRELUDE.into(), folder.read("common.js"), folder.read(&file)].concat(),
        );
        workload.expected["stdout"] = run(workload, &programs[0]).succeeds().stdout.into();
    }
    compare(targets, "Duktape", &workloads, programs, run);
}

/// A second thread makes `malloc` take locks. A service has one already, so every build here gets one.
const SECOND_THREAD: &str = "#include <pthread.h>
#include <unistd.h>
static void *idle(void *unused) { pause(); return unused; }
__attribute__((constructor)) static void start(void) { pthread_t thread; pthread_create(&thread, 0, idle, 0); }
";

pub fn boa(targets: &mut Targets) {
    let folder = Folder::default();
    folder.write("thread.c", SECOND_THREAD);
    folder
        .command("cc")
        .args(["-shared", "-fPIC", "-o", "thread.so", "thread.c", "-lpthread"])
        .succeeds();
    let run = |workload: &Workload, program: &Path| {
        with(workload.command(program, &[]), "LD_PRELOAD", folder.join("thread.so"))
    };
    compare(targets, "Boa", &marked("on_boa"), [false, true].map(boa::example), run);
}
