//! Lines of the user's source, with their figures beside them.

use crate::sources::{Sources, split_at_column};
use std::collections::{HashMap, HashSet};
use strprof::profile::{Profile, Site, SiteTotals, Weight};
use strprof::report::Cell::{self, Bytes, Count};
use strprof::report::escape;

const NEIGHBOURS: u32 = 3;
/// The characters that are kept on each side of the column, in a line that is too long to read.
const WINDOW: usize = 90;
/// How many places are shown for each figure.
const PLACES: usize = 12;

pub struct Excerpt {
    pub location: String,
    /// The figures of the place itself.
    pub cost: String,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub number: u32,
    /// Bytes, strings, time, and bytes held at the peak.
    pub figures: [Cell; 4],
    pub before: String,
    /// From the site's column on. Only its own line has that.
    pub marked: String,
}

pub struct Code<'a> {
    profile: &'a Profile,
    sources: &'a Sources,
    sites: Vec<SiteTotals>,
    by_line: HashMap<(String, u32), Weight>,
    all: Weight,
}

impl<'a> Code<'a> {
    pub fn new(profile: &'a Profile, sources: &'a Sources) -> Self {
        let (sites, mut by_line) = (profile.lines(), HashMap::<_, Weight>::new());
        for SiteTotals { site, own, .. } in &sites {
            *by_line.entry((site.file.clone(), site.line)).or_default() += *own;
        }
        Self { profile, sources, sites, by_line, all: profile.sites.total() }
    }

    /// It has no lines if the site's code is not at hand.
    pub fn around(&self, site: &Site) -> Excerpt {
        let own =
            self.sites.iter().find(|row| row.site == *site).map(|row| row.own).unwrap_or_default();
        let figures = self.cells(own).into_iter().zip(["", " strings", " of the time", " held"]);
        let cost = figures
            .filter(|(cell, _)| *cell != Cell::Empty)
            .map(|(cell, unit)| format!("{cell}{unit}"));
        Excerpt {
            cost: Vec::from_iter(cost).join(", "),
            location: escape(&site.label()),
            lines: self.lines(site).unwrap_or_default(),
        }
    }

    fn lines(&self, site: &Site) -> Option<Vec<Line>> {
        let (own, column) = self.sources.code(self.profile, site)?;
        let text = self.sources.text(self.profile, &site.file);
        let line = |number| {
            let (before, marked) = if number == site.line {
                let (before, rest) = split_at_column(&own, column.saturating_sub(1));
                (last_part(before), first_part(rest))
            } else {
                (first_part(&text.as_ref()?.line(number)?), String::new())
            };
            Some(Line { number, figures: self.figures(site, number), before, marked })
        };
        let numbers =
            site.line.saturating_sub(NEIGHBOURS).max(1)..=site.line.saturating_add(NEIGHBOURS);
        Some(numbers.filter_map(line).collect())
    }

    /// The places that lead by bytes, time, memory or strings.
    pub fn costliest(&self) -> Vec<Excerpt> {
        let figures: [fn(&Weight) -> u64; 4] =
            [|w| w.bytes, |w| w.time_us, |w| w.peak_bytes, |w| w.strings];
        let leaders = figures.into_iter().flat_map(|figure| {
            let mut sites = Vec::from_iter(
                self.sites.iter().filter(|row| row.site.is_script() && figure(&row.own) > 0),
            );
            sites.sort_by_key(|row| std::cmp::Reverse(figure(&row.own)));
            sites.into_iter().take(PLACES).map(|row| &row.site)
        });
        let mut seen = HashSet::new();
        leaders.filter(|site| seen.insert(*site)).map(|site| self.around(site)).collect()
    }

    fn figures(&self, site: &Site, line: u32) -> [Cell; 4] {
        let own = self.by_line.get(&(site.file.clone(), line)).copied();
        self.cells(own.unwrap_or_default())
    }

    fn cells(&self, own: Weight) -> [Cell; 4] {
        let shown =
            |value, cell: fn(u64) -> Cell| if value > 0 { cell(value) } else { Cell::Empty };
        let time = own
            .time_share(&self.all)
            .filter(|&share| share > 0.0)
            .map_or(Cell::Empty, Cell::RoughShare);
        [shown(own.bytes, Bytes), shown(own.strings, Count), time, shown(own.peak_bytes, Bytes)]
    }
}

fn readable(text: &str) -> String {
    escape(&text.replace('\t', "    "))
}

fn first_part(text: &str) -> String {
    let cut = text.char_indices().nth(WINDOW);
    cut.map_or_else(|| readable(text), |(end, _)| readable(&text[..end]) + "…")
}

fn last_part(text: &str) -> String {
    let cut = text.char_indices().nth_back(WINDOW);
    cut.map_or_else(|| readable(text), |(start, _)| format!("…{}", readable(&text[start..])))
}
