//! The settings of the process-wide profile, each defined once.

use crate::Options;
use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;

/// How much of the report is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportMode {
    /// None of it.
    Off,
    /// The top rows of each table.
    Top,
    /// Every row.
    All,
}

/// How the process-wide profile is recorded and dumped: see [`configure`](crate::configure).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// `STRPROF`: whether `start` does anything.
    pub enabled: bool,
    /// `STRPROF_OUTPUT`: the profile file, in which `%p` is the process id.
    pub output: Option<PathBuf>,
    /// `STRPROF_REPORT`: what is printed on standard error at exit.
    pub report: ReportMode,
    /// `STRPROF_CHECKPOINT`: whether a thread keeps the file up to date.
    pub checkpoint: bool,
    /// `STRPROF_SAMPLED`, `STRPROF_SAMPLE_BYTES`, `STRPROF_TIME`, `STRPROF_LIVE`, `STRPROF_DUPLICATES` and
    /// `STRPROF_SHOW_CONTENTS`.
    pub options: Options,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            output: Some("strprof.%p.json".into()),
            report: ReportMode::Top,
            checkpoint: true,
            options: Options::default(),
        }
    }
}

struct Setting {
    variable: &'static str,
    accepts: &'static str,
    set: fn(&mut Settings, &OsStr) -> Option<()>,
}

const SWITCH: &str = "on or off";

const SETTINGS: [Setting; 10] = [
    Setting { variable: "STRPROF", accepts: SWITCH, set: |s, value| switch(&mut s.enabled, value) },
    Setting {
        variable: "STRPROF_OUTPUT",
        accepts: "a path, in which %p is the process id, or none; standard output is the script's",
        set: |s, value| {
            (!value.is_empty() && value != "-")
                .then(|| s.output = (value != "none").then(|| value.into()))
        },
    },
    Setting {
        variable: "STRPROF_REPORT",
        accepts: "on, off or all",
        set: |s, value| {
            let mut on = true;
            let all = value.eq_ignore_ascii_case("all");
            (all || switch(&mut on, value).is_some()).then(|| {
                s.report = match (all, on) {
                    (true, _) => ReportMode::All,
                    (_, true) => ReportMode::Top,
                    _ => ReportMode::Off,
                }
            })
        },
    },
    Setting {
        variable: "STRPROF_CHECKPOINT",
        accepts: SWITCH,
        set: |s, value| switch(&mut s.checkpoint, value),
    },
    Setting {
        variable: "STRPROF_SAMPLED",
        accepts: SWITCH,
        set: |Settings { options, .. }, value| {
            // Each way of recording has a usual gap. One that was chosen stays.
            let usual = |sampled| {
                if sampled { Options::SAMPLED_BYTES } else { Options::default().sample_bytes }
            };
            let is_usual = options.sample_bytes == usual(options.sampled);
            switch(&mut options.sampled, value)?;
            options.sample_bytes =
                if is_usual { usual(options.sampled) } else { options.sample_bytes };
            Some(())
        },
    },
    Setting {
        variable: "STRPROF_SAMPLE_BYTES",
        accepts: "a whole number of bytes, or 0 to attribute every string",
        set: |s, value| value.to_str()?.parse().ok().map(|bytes| s.options.sample_bytes = bytes),
    },
    Setting {
        variable: "STRPROF_TIME",
        accepts: SWITCH,
        set: |s, value| switch(&mut s.options.time, value),
    },
    Setting {
        variable: "STRPROF_LIVE",
        accepts: SWITCH,
        set: |s, value| switch(&mut s.options.live, value),
    },
    Setting {
        variable: "STRPROF_DUPLICATES",
        accepts: SWITCH,
        set: |s, value| switch(&mut s.options.duplicates, value),
    },
    Setting {
        variable: "STRPROF_SHOW_CONTENTS",
        accepts: SWITCH,
        set: |s, value| switch(&mut s.options.show_contents, value),
    },
];

fn switch(setting: &mut bool, value: &OsStr) -> Option<()> {
    *setting = match value.to_str()?.to_ascii_lowercase().as_str() {
        "on" | "1" | "true" => true,
        "off" | "0" | "false" => false,
        _ => return None,
    };
    Some(())
}

impl Settings {
    /// The defaults, changed by the environment, and the variables that had bad values.
    pub fn from_env() -> (Self, Vec<SettingError>) {
        let mut settings = Self::default();
        let mut set = |variable| {
            settings
                .set(variable, std::env::var_os(variable).filter(|value| !value.is_empty())?)
                .err()
        };
        let errors = SETTINGS.iter().filter_map(|setting| set(setting.variable)).collect();
        (settings, errors)
    }

    /// Changes one setting as its environment variable would.
    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) -> Result<(), SettingError> {
        let Some(setting) = SETTINGS.iter().find(|setting| setting.variable == variable) else {
            let known = SETTINGS.map(|setting| setting.variable).join(", ");
            return Err(SettingError(format!(
                "there is no setting {variable:?}; there are {known}"
            )));
        };
        let value = value.as_ref();
        (setting.set)(self, value).ok_or_else(|| {
            SettingError(format!("{variable} is {value:?}, but must be {}", setting.accepts))
        })
    }
}

/// A setting that cannot be used. The message names it and what it accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingError(pub(super) String);

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SettingError {}
