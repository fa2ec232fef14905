//! Names for findings, made of what a rebuild leaves alone: no line, column or folder.

use super::{Evidence, Finding};
use crate::profile::{Site, fingerprint};
use crate::sort::sort_by;
use hashbrown::HashMap;

const HASH_DIGITS: usize = 8;

/// Findings that are alike in all else are numbered from the smallest, so a worse one that is added
/// takes no other's name.
pub fn name(findings: &mut [Finding], frames: &[Site]) {
    sort_by(findings, |a, b| (a.bytes, &a.site).cmp(&(b.bytes, &b.site)));
    let mut seen: HashMap<String, u32> = HashMap::new();
    for finding in findings {
        let detail = match &finding.evidence {
            Evidence::QuadraticCopy(copies) | Evidence::RepeatedCopy(copies) => &copies.builtin,
            Evidence::Duplicates { builtin } => builtin,
            Evidence::GrowingMemory { through: Some(caller), .. } => function(caller, frames),
            _ => "",
        };
        let site = &finding.site;
        // A callback without a name goes by the builtin that calls it.
        let builtin = finding.stack.get(1).filter(|caller| !caller.is_script());
        let named = match function(site, frames) {
            _ if site.is_holder => &site.function,
            "" => builtin.map_or("", |builtin| &builtin.function),
            name => name,
        };
        let traits = [finding.kind(), &site.lasting_file(), named, detail].join("\n");
        let id = format!("{}-{}", finding.kind(), &fingerprint(traits.as_bytes())[..HASH_DIGITS]);
        let alike = *seen.entry_ref(&id).and_modify(|alike| *alike += 1).or_insert(1);
        finding.id = if alike == 1 { id } else { format!("{id}-{alike}") };
    }
}

impl Finding {
    /// The id without the number that tells alike findings apart.
    #[doc(hidden)]
    pub fn id_stem(&self) -> &str {
        self.id.get(..self.kind().len() + 1 + HASH_DIGITS).unwrap_or(&self.id)
    }

    /// Whether the two ids differ at most in their numbers.
    #[doc(hidden)]
    pub fn is_alike(&self, other: &Self) -> bool {
        self.id_stem() == other.id_stem()
    }
}

/// A minifier puts many functions on a line, and gives out its short names anew at each build. A
/// bundler numbers the names that clash.
fn function<'a>(site: &'a Site, frames: &[Site]) -> &'a str {
    let start = frames.partition_point(|other| (&other.file, other.line) < (&site.file, site.line));
    let mut neighbours = frames[start..]
        .iter()
        .take_while(|other| (&other.file, other.line) == (&site.file, site.line));
    let is_minified =
        site.function.len() <= 3 && neighbours.any(|other| other.function != site.function);
    let name = site
        .function
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix('$')
        .unwrap_or(&site.function);
    if is_minified || name.starts_with(['(', '<']) { "" } else { name }
}

impl Site {
    /// The file's name without its folders, extensions and content hash, after its package if it is
    /// in one.
    #[doc(hidden)]
    pub fn lasting_file(&self) -> String {
        let path = self.file.replace('\\', "/");
        let name = path.rsplit('/').next().unwrap_or_default();
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let stem = without_hash(stem.strip_suffix(".min").unwrap_or(stem));
        let words = stem.split(['.', '-', '_']).filter(|word| !is_hash(word));
        let package = path.rsplit_once("node_modules/").map_or("", |(_, inner)| {
            let names = 1 + usize::from(inner.starts_with('@'));
            inner.match_indices('/').nth(names - 1).map_or("", |(end, _)| &inner[..end])
        });
        format!("{package}/{}", Vec::from_iter(words).join("-"))
    }
}

/// Rollup's hashes are eight characters that may include the separators.
fn without_hash(stem: &str) -> &str {
    match stem.split_at_checked(stem.len().saturating_sub(9)) {
        Some((name, end))
            if end.len() == 9 && end.starts_with(['-', '.']) && is_hash(&end[1..]) =>
        {
            name
        }
        _ => stem,
    }
}

/// Whether it is long enough, and no name. A name changes between small letters, capitals and digits
/// only where a word or a number starts, as `parseHTML` and `base64` do.
fn is_hash(word: &str) -> bool {
    let class = |byte: &u8| [byte.is_ascii_uppercase(), byte.is_ascii_digit()];
    let runs = || word.as_bytes().chunk_by(|a, b| class(a) == class(b));
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_inner_digit = runs().rev().skip(1).any(|run| run[0].is_ascii_digit());
    let lone_letters = runs().filter(|run| run.len() == 1 && run[0].is_ascii_lowercase()).count();
    let has_small_word = runs().any(|run| run.len() >= 3 && run[0].is_ascii_lowercase());
    word.len() >= 6
        && ((is_hex && word.len() >= 8)
            || (has_inner_digit && runs().count() > 3)
            || (runs().count() > 2 && (lone_letters > 1 || !has_small_word)))
}
