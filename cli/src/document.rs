//! Sentences and tables, as text or as Markdown for a pull request.

use crate::output::Output;
use anyhow::Result;
use strprof::report::{Cell, Table, escape, paragraph};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

pub enum Part {
    Sentences(Vec<String>),
    Table(Table),
    /// A sentence, and lines that are to be copied as they are.
    Lines(&'static str, Vec<String>),
}

/// What a command has to say. Its JSON is its own fields.
pub trait Document: serde::Serialize {
    fn parts(&self) -> Vec<Part>;

    fn write(&self, format: Format, output: &Output) -> Result<()>
    where
        Self: Sized,
    {
        let joined = |show: fn(&Part) -> String| {
            let parts = self.parts();
            let parts = parts.iter().filter(|part| match part {
                Part::Sentences(lines) | Part::Lines(_, lines) => !lines.is_empty(),
                Part::Table(table) => !table.rows.is_empty(),
            });
            Vec::from_iter(parts.map(show)).join("\n")
        };
        match format {
            Format::Text => output.text(&joined(text)),
            Format::Json => output.json(self),
            Format::Markdown => output.bytes(joined(markdown)),
        }
    }
}

fn text(part: &Part) -> String {
    match part {
        Part::Sentences(sentences) => sentences.iter().map(|text| paragraph(text, "")).collect(),
        Part::Table(table) => table.to_string(),
        Part::Lines(sentence, lines) => paragraph(sentence, "") + &indented(lines),
    }
}

/// In Markdown, four spaces make a block of code, which nothing in it can end.
fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("    {}\n", escape(line))).collect()
}

fn markdown(part: &Part) -> String {
    let paragraphs =
        |sentences: &[String]| Vec::from_iter(sentences.iter().map(|text| inert(text) + "\n"));
    let table = match part {
        Part::Sentences(sentences) => return paragraphs(sentences).join("\n"),
        Part::Lines(sentence, lines) => {
            return format!("{}\n\n{}", inert(sentence), indented(lines));
        }
        Part::Table(table) => table,
    };
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let is_figure = |column: usize| table.rows.iter().any(|row| row[column].number().is_some());
    let rule =
        (0..table.columns.len()).map(|column| if is_figure(column) { "--:" } else { "---" }.into());
    let mut out = format!("### {}\n\n", inert(&table.title));
    out +=
        &(row(table.columns.iter().map(|heading| inert(heading)).collect()) + &row(rule.collect()));
    let cell = |cell: &Cell| inert(&cell.to_string());
    out.extend(table.rows.iter().map(|cells| row(cells.iter().map(cell).collect())));
    paragraphs(&table.notes).iter().fold(out, |out, note| out + "\n" + note)
}

/// Text in which Markdown sees no mark-up, and a code host no link, mention or emoji.
fn inert(text: &str) -> String {
    const JOINER: &str = "&#8288;";
    let (text, mut out) = (escape(text), String::new());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_in_word =
            before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        let starts_list =
            before.chars().all(|c| c.is_ascii_digit() || c == ' ') && after.starts_with(' ');
        let is_markup = match c {
            '_' => !is_in_word,
            '-' | '+' | '.' | ')' => starts_list,
            _ => "\\`*[]<>&|~$#!=".contains(c),
        };
        let links = match c {
            '@' | '#' => true,
            ':' => after.starts_with(|c: char| c == '/' || c.is_alphabetic()),
            '.' => before.ends_with("www"),
            _ => false,
        };
        if is_markup {
            out += &format!("&#{};", u32::from(c))
        } else {
            out.push(c)
        }
        out += if links { JOINER } else { "" };
    }
    out
}
