//! Whether a source map is that of this very build of its bundle.
//!
//! A good mapping may point at white space or into a comment, but hardly ever into a word or past
//! its line's end. The limits below are set between the worst of 1,626 maps from npm packages, and
//! the same maps with code put in front of their bundles.

use super::decode::{Decoded, NONE, Position};
use super::link::{after_comment, comment};
use super::names::is_word;
use super::text::{Text, by_line_feeds};

/// A map is stale if more than this many of 32 mappings in a row are wrong,
const MAX_WRONG_IN_A_ROW: u32 = 5;
/// or if several are, and more than one in this many of all.
const MAX_WRONG_SHARE: usize = 24;
/// The most ways of skipping a banner that are tried.
const BANNERS: usize = 16;

/// Moves the map's positions to where they are in `bundle`. Returns false if the map is stale.
pub fn align(map: &mut Decoded, bundle: &Text) -> bool {
    let digits = |id: &str| id.replace('-', "").to_ascii_lowercase();
    let ids = map.debug_id.as_deref().zip(comment(bundle.bytes(), "debugId"));
    if ids.is_some_and(|(own, bundles)| digits(own) != digits(&bundles)) {
        return false;
    }
    // Tools differ on what ends a line, and some add a licence after they have made the map.
    let lines = bundle.javascript_lines();
    let moved = |mut position: Position, (lines, banner): (Option<&[Position]>, u32)| {
        position.line = position.line.saturating_add(banner);
        lines.map_or(position, |lines| by_line_feeds(position, lines))
    };
    let best = |banner| {
        let ways =
            [None].into_iter().chain(lines.as_deref().map(Some)).map(|lines| (lines, banner));
        let judged = ways.filter_map(|way| {
            let mapped = map.mappings.iter().filter(|mapping| mapping.source != NONE);
            Some((misfits(mapped.map(|mapping| moved(mapping.generated, way)), bundle)?, way))
        });
        judged.min_by_key(|(misfits, _)| *misfits).map(|(_, way)| way)
    };
    // A few mappings may fit anywhere by chance.
    let is_large = map.mappings.len() >= 100;
    let Some(way) =
        best(0).or_else(|| is_large.then(|| banners(bundle).into_iter().find_map(best))?)
    else {
        return false;
    };
    map.mappings.iter_mut().for_each(|mapping| mapping.generated = moved(mapping.generated, way));
    true
}

/// The lines on which the bundle may have begun before comments were put in front of it.
fn banners(bundle: &Text) -> Vec<u32> {
    let text = String::from_utf8_lossy(bundle.bytes());
    let rests = std::iter::successors(after_comment(&text), |rest| after_comment(rest));
    let line = |rest: &str| text[..text.len() - rest.len()].matches('\n').count() as u32;
    let mut rests = Vec::from_iter(rests);
    rests.reverse();
    rests
        .into_iter()
        .flat_map(|rest| (line(rest)..=line(rest.trim_start())).rev())
        .take(BANNERS)
        .collect()
}

/// How many of the positions cannot be right. `None` if that is too many.
fn misfits(positions: impl Iterator<Item = Position>, bundle: &Text) -> Option<usize> {
    let (mut last, mut units, mut is_comment) = (None::<Position>, None, false);
    let (mut recent, mut wrong, mut judged) = (0u32, 0, 0);
    for position @ Position { line, column } in positions {
        let previous = last.replace(position).filter(|last| last.line == line);
        if previous.is_none() {
            let text = bundle.line(line.saturating_add(1));
            is_comment = text
                .as_ref()
                .is_some_and(|text| text.trim_start().starts_with(['/', '*']) && text.len() < 200);
            units = text.map(|text| Vec::from_iter(text.encode_utf16()));
        }
        let at = |column: u32| char::from_u32((*units.as_ref()?.get(column as usize)?).into());
        let is_outside = units.as_ref().is_none_or(|units| column as usize > units.len());
        let is_in_word = [column.wrapping_sub(1), column]
            .into_iter()
            .all(|column| at(column).is_some_and(is_word));
        // Some maps have a position for each character.
        let is_dense = previous.is_some_and(|previous| column.abs_diff(previous.column) <= 1);
        if !is_outside
            && (at(column).is_none_or(char::is_whitespace)
                || (is_in_word && (is_dense || is_comment)))
        {
            continue;
        }
        recent = recent << 1 | u32::from(is_outside || is_in_word);
        (wrong, judged) = (wrong + (recent & 1) as usize, judged + 1);
        if recent.count_ones() > MAX_WRONG_IN_A_ROW {
            return None;
        }
    }
    (wrong * MAX_WRONG_SHARE <= judged || (wrong < 2 && wrong * 3 < judged)).then_some(wrong)
}
