//! Finds the source of the host's own `rquickjs-sys`. That crate exports no path, so Cargo is asked.

use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The version that the `strprof` command is built with.
const OWN_VERSION: &str = "0.15";

/// Names the version of the host's `rquickjs`, where Cargo cannot be asked for it.
const VERSION_VARIABLE: &str = "STRPROF_RQUICKJS";

/// Cargo, as the build that runs this script was started. A project's `.cargo/config.toml`, which
/// may name vendored sources, is found from that folder and from no other.
struct Cargo {
    folder: PathBuf,
    arguments: Vec<String>,
}

impl Cargo {
    fn of_this_build(out: &Path) -> Self {
        let parent = cfg_select! {
            unix => PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id())),
            _ => PathBuf::new(),
        };
        let folders =
            [fs::read_link(parent.join("cwd")).ok(), env::var_os("PWD").map(PathBuf::from)];
        let line = fs::read_to_string(parent.join("cmdline")).unwrap_or_default();
        Self {
            folder: folders
                .into_iter()
                .flatten()
                .find(|folder| folder.is_dir())
                .unwrap_or(out.into()),
            arguments: line.split('\0').map(String::from).collect(),
        }
    }

    /// Each use of an option, as one argument.
    fn option(&self, name: &str) -> Vec<OsString> {
        let pairs = self.arguments.array_windows().filter_map(|[argument, next]| {
            match argument.strip_prefix(name)? {
                "" => Some(format!("{name}={next}")),
                value => value.starts_with('=').then(|| argument.clone()),
            }
        });
        pairs.map(OsString::from).collect()
    }

    /// About the host's project, unless a `manifest` is given.
    fn ask(&self, question: &[&str], manifest: Option<&Path>) -> Result<String> {
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.current_dir(&self.folder).args(question).args(self.option("--config"));
        match manifest {
            Some(manifest) => cargo.arg("--manifest-path").arg(manifest),
            None => cargo.args(self.option("--manifest-path")),
        };
        let output = cargo.output()?;
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout)?.trim().into()),
            false => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    }

    /// The id in the host's lock file. It may have another version too, for this crate alone.
    fn host_package(&self, minor_version: Option<&str>) -> Result<String> {
        // It resolves afresh and writes no lock file, so any that is here is some other build's.
        if self.arguments.iter().any(|argument| argument == "install") {
            return Err("`cargo install` keeps no lock file".into());
        }
        let id = |name: &str| self.ask(&["pkgid", "--offline", name], None);
        id("strprof-quickjs")?;
        let core = id("rquickjs-core").ok();
        let of_core = core.as_deref().and_then(|core| Some(version(core).rsplit_once('.')?.0));
        id(&minor_version
            .or(of_core)
            .map_or("rquickjs-sys".into(), |v| format!("rquickjs-sys@{v}")))
    }

    fn source(&self, manifest: Option<&Path>, is_wanted: impl Fn(&str) -> bool) -> Result<PathBuf> {
        let target = env::var("TARGET")?;
        let question =
            ["metadata", "--format-version=1", "--all-features", "--filter-platform", &target];
        let locked = if manifest.is_some() { &[][..] } else { &["--locked"] };
        let ask = |network: &[&str]| self.ask(&[&question, locked, network].concat(), manifest);
        let metadata = ask(&["--offline"]).or_else(|_| ask(&[]))?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let package = packages.find(|package| {
            package["name"] == "rquickjs-sys" && package["id"].as_str().is_some_and(&is_wanted)
        });
        let path = package.and_then(|package| package["manifest_path"].as_str());
        Ok(Path::new(path.ok_or("cargo metadata does not list rquickjs-sys")?)
            .with_file_name("quickjs"))
    }
}

fn version(id: &str) -> &str {
    id.rsplit(['@', '#']).next().unwrap_or(id)
}

/// `is_shell` says that the build is of the `strprof` command.
pub fn engine_source(out: &Path, is_shell: bool) -> Result<PathBuf> {
    let cargo = Cargo::of_this_build(out);
    println!("cargo::rerun-if-env-changed={VERSION_VARIABLE}");
    let host = cargo.host_package(is_shell.then_some(OWN_VERSION));
    if !is_shell
        && let Ok(root) =
            cargo.ask(&["locate-project", "--workspace", "--message-format=plain"], None)
    {
        println!(
            "cargo::rerun-if-changed={}",
            Path::new(&root).with_file_name("Cargo.lock").display()
        );
    }
    if let Some(id) = host.as_deref().ok().filter(|id| !id.starts_with("registry+")) {
        return cargo.source(None, |found| found == id);
    }
    // A manifest of our own needs none of the host's other dependencies, and serves `cargo install`.
    let wanted = match (host, env::var(VERSION_VARIABLE)) {
        (Ok(id), _) => format!("={}", version(&id)),
        // The command uses none of the crate's bindings.
        _ if is_shell => OWN_VERSION.into(),
        (_, Ok(version)) => format!("={version}"),
        // An engine of another version would not fit the program's bindings.
        (Err(why), _) => {
            return Err(format!(
                "strprof cannot tell which rquickjs this program uses: {why}\n\
                 Name its version, as in {VERSION_VARIABLE}={OWN_VERSION}, or build the program in its checkout"
            )
            .into());
        }
    };
    let manifest = out.join("locate/Cargo.toml");
    fs::create_dir_all(out.join("locate"))?;
    fs::write(
        &manifest,
        format!(
            "[package]\nname = 'locate'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n\
             [dependencies]\nrquickjs-sys = '{wanted}'\n[workspace]\n"
        ),
    )?;
    cargo.source(Some(&manifest), |_| true)
}
