//! `strprof check`

use crate::accepted::{self, Entry};
use crate::document::{Document, Format, Part};
use crate::input;
use crate::metrics::{self, Group, METRICS, Metric};
use crate::output::Output;
use crate::sources::SourceOptions;
use anyhow::{Result, anyhow, ensure};
use bytesize::ByteSize;
use clap::ArgGroup;
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use strprof::Profile;
use strprof::profile::Finding;
use strprof::report::Cell::{Bytes, Count, Text};
use strprof::report::{Table, counted};

fn examples() -> String {
    let metrics = Vec::from_iter(METRICS.iter().map(|metric| metric.name)).join(", ");
    format!(
        "Examples:\n  strprof check --max bytes=50MB --max findings=0 app.json\n  \
         strprof check --baseline main.json --max-growth strings=5% app.json\n  \
         strprof check --baseline main.json --no-new-findings --format markdown app.json\n\n\
         Metrics: {metrics}"
    )
}

#[derive(clap::Args)]
#[command(after_help = examples())]
#[command(group(ArgGroup::new("budget").required(true).multiple(true).args(["max", "max_growth", "no_new_findings", "accept"])))]
#[command(group(ArgGroup::new("comparison").multiple(true).requires("baseline").args(["max_growth", "no_new_findings"])))]
pub struct Check {
    /// A limit, such as bytes=50MB, strings=2M or findings=0
    #[arg(long, value_name = "METRIC=LIMIT", value_parser = |text: &str| budget(text, amount))]
    max: Vec<Budget>,
    /// The profile that --max-growth and --no-new-findings compare with
    #[arg(long, value_name = "OLD", requires = "comparison")]
    baseline: Option<PathBuf>,
    /// A limit on growth over the baseline, such as strings=5%
    #[arg(long, value_name = "METRIC=PERCENT", value_parser = |text: &str| budget(text, millionths))]
    max_growth: Vec<Budget>,
    /// Fail on any finding that the baseline lacks
    #[arg(long)]
    no_new_findings: bool,
    /// Findings that no budget counts: an id on each line, and then any comment. With no budget on findings, any other fails
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    output: Output,
    /// The profile file; - is standard input
    profile: PathBuf,
    #[command(flatten)]
    sources: SourceOptions,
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

pub fn amount(text: &str) -> Result<u64, String> {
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

/// A run that succeeded, and those of its findings that nobody has accepted.
struct Run<'a> {
    path: &'a Path,
    profile: Profile,
    findings: Vec<Finding>,
}

impl Run<'_> {
    fn read(&self, metric: &Metric) -> Result<u64> {
        let figure = (metric.read)(&self.profile).map_err(|needs| {
            anyhow!("{}: it has no {}, which needs {needs}", self.path.display(), metric.name)
        })?;
        let counts = |finding: &&Finding| ["findings", finding.kind()].contains(&metric.name);
        Ok(if metric.group == Group::Findings {
            self.findings.iter().filter(counts).count() as u64
        } else {
            figure
        })
    }
}

#[derive(Default, Serialize)]
struct Verdict {
    passed: bool,
    notes: Vec<String>,
    budgets: Vec<Judged>,
    findings: Vec<Listed>,
    /// The accepted ids that no finding has any more.
    unneeded: Vec<String>,
}

#[derive(Serialize)]
struct Judged {
    passed: bool,
    metric: &'static str,
    actual: u64,
    limit: u64,
    budget: String,
}

#[derive(Serialize)]
struct Listed {
    /// `accepted`, `new`, `known` if the baseline has it too, or `found` if there is no baseline.
    status: &'static str,
    #[serde(flatten)]
    finding: Finding,
    cure: String,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let inputs = Vec::from_iter(
            [&self.profile].into_iter().chain(&self.baseline).chain(&self.accept).cloned(),
        );
        self.output.spare(&inputs)?;
        let sources = self.sources.open(&inputs)?;
        let accepted = self.accept.as_deref().map(accepted::load).transpose()?.unwrap_or_default();
        let is_accepted = |finding: &Finding| accepted.iter().any(|entry| entry.id == finding.id);
        let load = |path| {
            let profile = sources.locate(input::load_successful(path)?);
            let findings =
                profile.findings().into_iter().filter(|found| !is_accepted(found)).collect();
            anyhow::Ok(Run { path, profile, findings })
        };
        let (run, baseline) =
            (load(&self.profile)?, self.baseline.as_deref().map(load).transpose()?);

        let compared = baseline.as_ref().filter(|_| !run.findings.is_empty());
        let known = compared.map(|old| crate::diff::known_findings(&old.profile, &run.profile));
        let known = known.unwrap_or_default();
        let mut verdict = self.judge(&run, baseline.as_ref(), &known)?;
        if verdict.budgets.iter().any(|judged| !judged.is_figure()) {
            let status = |finding: &Finding| match &baseline {
                _ if is_accepted(finding) => "accepted",
                Some(_) if known.contains(&finding.id) => "known",
                Some(_) => "new",
                None => "found",
            };
            verdict.findings.extend(run.profile.findings().into_iter().map(|finding| Listed {
                status: status(&finding),
                cure: finding.explain(&run.profile).cure,
                finding,
            }));
        }
        // An entry may still be needed if this run did not look for its kind.
        let was_sought =
            |entry: &&Entry| metrics::find(entry.kind).is_ok_and(|kind| run.read(kind).is_ok());
        let is_gone =
            |entry: &&Entry| verdict.findings.iter().all(|listed| listed.finding.id != entry.id);
        for Entry { id, line, .. } in
            Vec::from_iter(accepted.iter().filter(was_sought).filter(is_gone))
        {
            verdict.notes.push(format!("The accepted {id}, on line {line}, is no longer needed."));
            verdict.unneeded.push(id.clone());
        }
        sources.warn();
        verdict.write(self.format, &self.output)?;
        Ok(ExitCode::from(u8::from(!verdict.passed)))
    }

    fn judge(
        &self,
        run: &Run<'_>,
        baseline: Option<&Run<'_>>,
        known: &[String],
    ) -> Result<Verdict> {
        let mut verdict = Verdict::default();
        let mut judge = |metric, actual: u64, limit: u64, budget: String| {
            verdict.budgets.push(Judged { passed: actual <= limit, metric, actual, limit, budget });
        };
        let findings = metrics::find("findings").map_err(anyhow::Error::msg)?;
        for Budget { metric, limit, as_written } in &self.max {
            judge(metric.name, run.read(metric)?, *limit, as_written.clone());
        }
        for (Budget { metric, limit, as_written }, old) in
            self.max_growth.iter().zip(std::iter::repeat(baseline).map_while(|old| old))
        {
            let (before, actual) = (old.read(metric)?, run.read(metric)?);
            ensure!(
                metric.is_comparable([&old.profile, &run.profile]),
                "{} is characters only in one profile and real sizes in the other; record {} again",
                metric.name,
                if old.profile.meta.has_real_sizes() { run.path } else { old.path }.display()
            );
            let growth = u64::try_from(u128::from(before) * u128::from(*limit) / 1_000_000)
                .unwrap_or(u64::MAX);
            let budget = format!(
                "{} + {as_written}; now {}",
                Count(before),
                crate::diff::relative(before, actual)
            );
            judge(metric.name, actual, before.saturating_add(growth), budget);
        }
        let mut budgets = self.max.iter().chain(&self.max_growth).map(|budget| budget.metric);
        if self.no_new_findings {
            run.read(findings)?;
            let is_new = |finding: &&Finding| !known.contains(&finding.id);
            judge(
                "new findings",
                run.findings.iter().filter(is_new).count() as u64,
                0,
                "none".into(),
            );
        } else if self.accept.is_some()
            && !budgets.clone().any(|metric| metric.group == Group::Findings)
        {
            judge("findings", run.read(findings)?, 0, "only those accepted".into());
        }
        if !run.profile.meta.has_real_sizes() && budgets.any(|metric| metric.group == Group::Memory)
        {
            verdict.notes.push(
                "Its live figures are characters only, not the memory that they took.".into(),
            );
        }
        verdict.passed = verdict.budgets.iter().all(|judged| judged.passed);
        Ok(verdict)
    }
}

impl Judged {
    fn is_figure(&self) -> bool {
        metrics::find(self.metric).is_ok_and(|metric| metric.group != Group::Findings)
    }
}

impl Document for Verdict {
    fn parts(&self) -> Vec<Part> {
        let mut budgets =
            Table::new("budgets", "Budgets", &["result", "metric", "actual", "limit", "budget"]);
        for Judged { passed, metric, actual, limit, budget } in &self.budgets {
            let result = if *passed { "ok" } else { "OVER" };
            budgets.push([
                result.into(),
                (*metric).into(),
                Count(*actual),
                Count(*limit),
                Text(budget.clone()),
            ]);
        }
        let mut findings = Table::new("findings", "Findings", &["status", "line", "bytes", "id"]);
        for Listed { status, finding, cure } in &self.findings {
            findings.push([
                (*status).into(),
                Text(finding.site.to_string()),
                Bytes(finding.bytes),
                Text(finding.id.clone()),
            ]);
            let title = format!("{} at {}", finding.kind(), finding.site.location());
            findings
                .notes
                .extend(["new", "found"].contains(status).then(|| format!("{title}: {cure}")));
        }
        let broken = self.budgets.iter().filter(|judged| !judged.passed).count();
        let summary =
            format!("{broken} of {} broken", counted(self.budgets.len() as u64, "budget"));
        let closing = self.notes.iter().cloned().chain([summary]).collect();
        vec![Part::Table(budgets), Part::Table(findings), Part::Sentences(closing)]
    }
}
