//! `strprof check`

use crate::accepted::{self, Entry};
use crate::diff::findings::Matched;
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
use strprof::report::Cell::{Bytes, Count, Empty, Text};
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
    /// Fail on any finding that the baseline lacks, or that has grown by a quarter
    #[arg(long)]
    no_new_findings: bool,
    /// Findings that no budget counts: on each line an id, a path and a size, and then any comment. With no budget on findings, any other fails
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    output: Output,
    /// The profile file or .heapsnapshot; - is standard input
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

impl<'a> Run<'a> {
    fn new(path: &'a Path, profile: Profile, accepted: &[Entry]) -> Self {
        let all = profile.findings();
        let entries = accepted::assign(accepted, &all, &profile);
        let is_open = |(finding, entry): &(Finding, Option<&Entry>)| {
            !entry.is_some_and(|entry| entry.covers(finding))
        };
        let findings = all.into_iter().zip(entries).filter(is_open).map(|pair| pair.0).collect();
        Self { path, profile, findings }
    }

    /// All its findings, each with what the `baseline` and the `accepted` say of it.
    fn list(&self, baseline: Option<&Self>, accepted: &[Entry]) -> Vec<Listed> {
        let entries = accepted::assign(accepted, &self.profile.findings(), &self.profile);
        let old = baseline.map(|old| &old.profile);
        let matched = Matched::new([old.unwrap_or(&Profile::default()), &self.profile]);
        let listed =
            matched.present.into_iter().zip(entries).map(|((finding, before), entry)| Listed {
                status: match (before, entry) {
                    (_, Some(entry)) if entry.covers(&finding) => "accepted",
                    (Some(before), _) if !before.has_grown => "known",
                    (Some(_), _) | (_, Some(_)) => "grown",
                    _ if baseline.is_some() => "new",
                    _ => "found",
                },
                old_bytes: before.map(|before| before.bytes).or(entry.map(|entry| entry.bytes)),
                cure: finding.explain(&self.profile).cure,
                entry: accepted::line_for(&finding),
                entry_line: entry.map(|entry| entry.line),
                finding,
            });
        listed.collect()
    }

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
    /// `accepted`, `new`, `grown`, `known` if the baseline has it too, or `found` if there is no baseline.
    status: &'static str,
    #[serde(flatten)]
    finding: Finding,
    /// Its size in the baseline, or the one that was accepted.
    old_bytes: Option<u64>,
    cure: String,
    /// The line for the file of `--accept`, and the number of the one there that is about it.
    entry: String,
    #[serde(skip)]
    entry_line: Option<usize>,
}

impl Listed {
    fn is_new(&self) -> bool {
        !["accepted", "known"].contains(&self.status)
    }
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let inputs = Vec::from_iter(
            [&self.profile].into_iter().chain(&self.baseline).chain(&self.accept).cloned(),
        );
        let sources = self.sources.open(&inputs, &self.output)?;
        let load = |path| sources.admit(input::load_successful(path, sources.show_contents)?);
        let (profile, old) =
            (load(&self.profile)?, self.baseline.as_deref().map(load).transpose()?);
        let accepted = self.accept.as_deref().map(|path| accepted::load(path, &profile.findings()));
        let accepted = accepted.transpose()?.unwrap_or_default();
        let run = Run::new(&self.profile, profile, &accepted);
        let baseline =
            self.baseline.as_deref().zip(old).map(|(path, old)| Run::new(path, old, &accepted));

        let listed = run.list(baseline.as_ref(), &accepted);
        let mut verdict = self.judge(&run, baseline.as_ref(), &listed)?;
        // An entry may still be needed if this run did not look for its kind.
        let was_sought =
            |entry: &&Entry| metrics::find(entry.kind).is_ok_and(|kind| run.read(kind).is_ok());
        let is_gone =
            |entry: &&Entry| listed.iter().all(|listed| listed.entry_line != Some(entry.line));
        for Entry { id, line, .. } in accepted.iter().filter(was_sought).filter(is_gone) {
            verdict.notes.push(format!("The accepted {id}, on line {line}, is no longer needed."));
            verdict.unneeded.push(id.clone());
        }
        if verdict.budgets.iter().any(|judged| !judged.is_figure()) {
            verdict.findings = listed;
        }
        sources.warn();
        verdict.write(self.format, &self.output)?;
        Ok(ExitCode::from(u8::from(!verdict.passed)))
    }

    fn judge(
        &self,
        run: &Run<'_>,
        baseline: Option<&Run<'_>>,
        listed: &[Listed],
    ) -> Result<Verdict> {
        let mut verdict = Verdict::default();
        let mut judge = |metric, actual: u64, limit: u64, budget: String| {
            verdict.budgets.push(Judged { passed: actual <= limit, metric, actual, limit, budget });
        };
        let findings = metrics::find("findings").map_err(anyhow::Error::msg)?;
        for Budget { metric, limit, as_written } in &self.max {
            let actual = run.read(metric)?;
            let top = metric.top_of_range(&run.profile);
            require_clear(metric, [actual, *limit], top, metric.error(&run.profile, actual))?;
            judge(metric.name, actual, *limit, as_written.clone());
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
            let limit = before.saturating_add(growth);
            require_clear(
                metric,
                [actual, limit],
                // The baseline's range is as wide.
                None,
                metric.error(&run.profile, actual).hypot(metric.error(&old.profile, before)),
            )?;
            judge(metric.name, actual, limit, budget);
        }
        let mut budgets = self.max.iter().chain(&self.max_growth).map(|budget| budget.metric);
        if self.no_new_findings {
            run.read(findings)?;
            let new = listed.iter().filter(|listed| listed.is_new()).count();
            judge("new findings", new as u64, 0, "none".into());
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

/// An estimate that is within three standard errors of its limit could be on either side of it.
/// It may be a range, from `actual` to `top`.
fn require_clear(
    metric: &Metric,
    [actual, limit]: [u64; 2],
    top: Option<u64>,
    error: f64,
) -> Result<()> {
    let nearest = limit.min(top.unwrap_or(actual)).max(actual);
    ensure!(
        nearest.abs_diff(limit) as f64 >= 3.0 * error,
        "{} is an estimate, about {}{}, and too close to its limit of {} to tell; record {}",
        metric.name,
        Count(actual),
        top.map(|top| format!(" to {}", Count(top))).unwrap_or_default(),
        Count(limit),
        match metric.group {
            Group::Memory => "with --live",
            _ => "with a smaller --sample-bytes, or on an engine other than Node without --sampled",
        }
    );
    Ok(())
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
        let columns = ["status", "line", "old", "bytes", "id"];
        let mut findings = Table::new("findings", "Findings", &columns);
        let mut entries = Vec::new();
        for listed @ Listed { status, finding, old_bytes, cure, entry, .. } in &self.findings {
            findings.push([
                (*status).into(),
                Text(finding.site.to_string()),
                old_bytes.map_or(Empty, Bytes),
                Bytes(finding.bytes),
                Text(finding.id.clone()),
            ]);
            if listed.is_new() {
                findings.notes.push(format!(
                    "{} at {}: {cure}",
                    finding.kind(),
                    finding.site.location()
                ));
                entries.extend((!self.passed).then(|| entry.clone()));
            }
        }
        let broken = self.budgets.iter().filter(|judged| !judged.passed).count();
        let summary =
            format!("{broken} of {} broken", counted(self.budgets.len() as u64, "budget"));
        let closing = self.notes.iter().cloned().chain([summary]).collect();
        let how = "To let a finding pass, add its line to the file of --accept, with the reason after it:";
        vec![
            Part::Table(budgets),
            Part::Table(findings),
            Part::Lines(how, entries),
            Part::Sentences(closing),
        ]
    }
}
