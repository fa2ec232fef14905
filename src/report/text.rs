//! Tables and paragraphs as text for a terminal.

use super::{Cell, Table};
use prettytable::format::{Alignment, FormatBuilder};
use std::fmt;
use textwrap::core::display_width;

const WIDTH: usize = 100;
const INDENT: usize = 2;
const GAP: usize = 2;
/// Names are shortened to fit, but not below this.
const MIN_TEXT_WIDTH: usize = 20;

/// Spells out the characters that could move a terminal's cursor or reorder its text.
pub fn escape(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped
}

/// Escaped, indented and wrapped text that ends in a line break.
pub fn paragraph(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent);
    textwrap::fill(&escape(text), options.word_splitter(textwrap::WordSplitter::NoHyphenation))
        + "\n"
}

struct Column {
    heading: Vec<String>,
    /// Each cell's lines.
    cells: Vec<Vec<String>>,
    width: usize,
    /// Text is left-aligned and may be shortened; figures are not.
    is_text: bool,
    is_bar: bool,
}

impl Column {
    fn new(table: &Table, index: usize) -> Self {
        let heading = table.columns[index];
        let cells = || table.rows.iter().map(|row| &row[index]);
        let lines = |cell: &Cell| match cell {
            Cell::List(items) => items.iter().map(|item| escape(item)).collect(),
            cell => vec![escape(&cell.to_string())],
        };
        let is_bar = cells().any(|cell| matches!(cell, Cell::Bar(_)));
        let is_text = cells().all(|cell| cell.number().is_none());
        let cells: Vec<Vec<String>> = cells().map(lines).collect();
        let words = heading.split(' ').chain(cells.iter().flatten().map(String::as_str));
        let width = words.map(display_width).max().unwrap_or(0);
        // A heading takes a second line, and no more, before it widens its column.
        let wrap = |width: usize| {
            textwrap::wrap(
                heading,
                textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation),
            )
        };
        let width = (width.max(1)..).find(|&width| wrap(width).len() <= 2).unwrap_or(width);
        let heading = wrap(width).into_iter().map(String::from).collect();
        Self { heading, cells, width, is_text, is_bar }
    }

    fn cell(&self, lines: &[impl AsRef<str>]) -> prettytable::Cell {
        let lines: Vec<String> =
            lines.iter().map(|line| shorten(line.as_ref(), self.width)).collect();
        prettytable::Cell::new_align(
            &lines.join("\n"),
            if self.is_text || self.is_bar { Alignment::LEFT } else { Alignment::RIGHT },
        )
    }
}

/// Keeps the end, where a path has its file and line, and the name of the package that it is in.
fn shorten(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.into();
    }
    if let Some((_, inner)) = text.rsplit_once("node_modules/")
        && let Some((end, _)) = inner.match_indices('/').nth(inner.starts_with('@').into())
        && let (package, rest) = inner.split_at(end + 1)
        && display_width(package) <= width / 2
    {
        return package.to_owned() + &shorten(rest, width - display_width(package));
    }
    let fitting = text
        .char_indices()
        .rev()
        .map(|(start, _)| &text[start..])
        .take_while(|end| display_width(end) + 3 <= width);
    format!("...{}", fitting.take(4 * width).last().unwrap_or_default())
}

fn width<'a>(columns: impl IntoIterator<Item = &'a Column>) -> usize {
    INDENT + columns.into_iter().map(|column| column.width + GAP).sum::<usize>() - GAP
}

/// Drops the bars, then shortens names. Columns that still do not fit go to a further block, which
/// repeats the first.
fn fit(columns: &mut Vec<Column>) -> Vec<Vec<&Column>> {
    if width(&*columns) > WIDTH {
        columns.retain(|column| !column.is_bar);
    }
    for column in columns.iter_mut() {
        column.width = column.width.min(WIDTH);
    }
    while width(&*columns) > WIDTH {
        let shrinkable =
            columns.iter_mut().filter(|column| column.is_text && column.width > MIN_TEXT_WIDTH);
        let Some(widest) = shrinkable.max_by_key(|column| column.width) else { break };
        widest.width -= 1;
    }
    let mut blocks: Vec<Vec<&Column>> = Vec::new();
    for column in columns.iter() {
        match blocks.last_mut() {
            Some(block) if width(block.iter().copied().chain([column])) <= WIDTH => {
                block.push(column)
            }
            Some(_) => blocks.push(vec![&columns[0], column]),
            None => blocks.push(vec![column]),
        }
    }
    blocks
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&paragraph(&self.title, ""))?;
        let mut columns = (0..self.columns.len()).map(|index| Column::new(self, index)).collect();
        if self.rows.is_empty() {
            f.write_str(&paragraph("none", "  "))?;
        } else {
            for block in fit(&mut columns) {
                let mut table = prettytable::Table::new();
                table.set_format(FormatBuilder::new().padding(0, GAP).indent(INDENT).build());
                let height = block.iter().map(|column| column.heading.len()).max().unwrap_or(1);
                let heading = |column: &&Column| {
                    column.cell(
                        &[
                            vec![String::new(); height - column.heading.len()],
                            column.heading.clone(),
                        ]
                        .concat(),
                    )
                };
                table.set_titles(prettytable::Row::new(block.iter().map(heading).collect()));
                for row in 0..self.rows.len() {
                    table.add_row(prettytable::Row::new(
                        block.iter().map(|column| column.cell(&column.cells[row])).collect(),
                    ));
                }
                table
                    .to_string()
                    .lines()
                    .try_for_each(|line| writeln!(f, "{}", line.trim_end()))?;
            }
        }
        self.notes.iter().try_for_each(|note| f.write_str(&paragraph(note, "  ")))
    }
}
