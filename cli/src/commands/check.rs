//! `strprof check`

use crate::input;
use crate::metrics::{self, METRICS, Metric};
use crate::output::Output;
use anyhow::{Result, anyhow, ensure};
use bytesize::ByteSize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use strprof::Profile;
use strprof::report::{Cell, Table, paragraph};

fn examples() -> String {
    let metrics = Vec::from_iter(METRICS.iter().map(|metric| metric.name)).join(", ");
    format!(
        "Examples:\n  strprof check --max bytes=50MB --max findings=0 app.json\n  \
         strprof check --baseline main.json --max-growth strings=5% app.json\n\nMetrics: {metrics}"
    )
}

#[derive(clap::Args)]
#[command(after_help = examples())]
pub struct Check {
    /// A limit, such as bytes=50MB, strings=2M or findings=0
    #[arg(long, value_name = "METRIC=LIMIT", value_parser = |text: &str| budget(text, amount))]
    #[arg(required_unless_present = "max_growth")]
    max: Vec<Budget>,
    /// The profile that --max-growth compares with
    #[arg(long, value_name = "OLD", requires = "max_growth")]
    baseline: Option<PathBuf>,
    /// A limit on growth over the baseline, such as strings=5%
    #[arg(long, value_name = "METRIC=PERCENT", value_parser = |text: &str| budget(text, millionths))]
    #[arg(requires = "baseline")]
    max_growth: Vec<Budget>,
    #[command(flatten)]
    output: Output,
    /// The profile file; - is standard input
    profile: PathBuf,
}

#[derive(Clone)]
struct Budget {
    metric: &'static Metric,
    limit: u64,
    as_written: String,
}

fn budget(text: &str, limit: fn(&str) -> Result<u64, String>) -> Result<Budget, String> {
    let (name, value) = text.split_once('=').ok_or("expected a metric, = and a limit")?;
    Ok(Budget {
        metric: metrics::find(name.trim())?,
        limit: limit(value.trim())?,
        as_written: value.trim().into(),
    })
}

fn amount(text: &str) -> Result<u64, String> {
    text.parse()
        .map(|size: ByteSize| size.as_u64())
        .map_err(|_| format!("{text:?} is not an amount such as 1500, 2M, 50MB or 4GiB"))
}

fn millionths(text: &str) -> Result<u64, String> {
    let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent
        .map(|percent| (percent * 1e4).round() as u64)
        .ok_or_else(|| format!("{text:?} is not a percentage such as 5%"))
}

/// A profile that holds a whole run.
struct Whole<'a>(Profile, &'a Path);

impl<'a> Whole<'a> {
    fn load(path: &'a Path) -> Result<Self> {
        let profile = input::load(path)?;
        ensure!(
            !profile.meta.is_cut_short(),
            "{}: the run was cut short, so its figures prove nothing",
            path.display()
        );
        Ok(Self(profile, path))
    }

    fn read(&self, metric: &Metric) -> Result<u64> {
        (metric.read)(&self.0).map_err(|needs| {
            anyhow!("{}: it has no {}, which needs {needs}", self.1.display(), metric.name)
        })
    }
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        self.output.spare(&Vec::from_iter(self.baseline.iter().chain([&self.profile]).cloned()))?;
        let profile = Whole::load(&self.profile)?;
        let mut table =
            Table::new("budgets", "Budgets", &["result", "metric", "actual", "limit", "budget"]);
        let mut broken = 0;
        let mut judge = |metric: &Metric, actual: u64, limit: u64, budget: String| {
            broken += usize::from(actual > limit);
            table.push([
                if actual > limit { "OVER" } else { "ok" }.into(),
                metric.name.into(),
                Cell::Count(actual),
                Cell::Count(limit),
                Cell::Text(budget),
            ]);
        };
        for Budget { metric, limit, as_written } in &self.max {
            judge(metric, profile.read(metric)?, *limit, as_written.clone());
        }
        if let Some(baseline) = self.baseline.as_deref().map(Whole::load).transpose()? {
            for Budget { metric, limit, as_written } in &self.max_growth {
                let (before, actual) = (baseline.read(metric)?, profile.read(metric)?);
                let growth = u64::try_from(u128::from(before) * u128::from(*limit) / 1_000_000)
                    .unwrap_or(u64::MAX);
                let budget = format!(
                    "{} + {as_written}; now {}",
                    Cell::Count(before),
                    crate::diff::relative(before, actual)
                );
                judge(metric, actual, before.saturating_add(growth), budget);
            }
        }

        let mut text = table.to_string();
        if self
            .max
            .iter()
            .chain(&self.max_growth)
            .any(|budget| budget.metric.group == metrics::Group::Findings)
        {
            text.extend(
                profile
                    .0
                    .findings()
                    .iter()
                    .map(|finding| paragraph(&finding.explain().title, "  ")),
            );
        }
        self.output.text(&format!("{text}{broken} of {} budgets broken\n", table.rows.len()))?;
        Ok(ExitCode::from(u8::from(broken > 0)))
    }
}
