//! How much two texts differ. It is a quick upper bound, by the three ways in which loops change a
//! text: in one stretch, in place, or by sliding along.

use crate::profile::Shape;

/// Texts are compared this many bytes at a time, which the compiler does with vectors.
const CHUNK: usize = 64;
/// To search for a longer one takes far more preparation.
const NEEDLE: usize = 32;
/// In a text that repeats itself, the start of the next may be found at many places.
const SLIDES_TRIED: usize = 8;

#[derive(Clone, Copy)]
pub struct Difference {
    pub removed: usize,
    pub added: usize,
    pub shape: Shape,
}

impl Difference {
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let start = common_start(old, new);
        let end = common_end(&old[start..], &new[start..]);
        let (gone, come) = (&old[start..old.len() - end], &new[start..new.len() - end]);
        let is_growth = gone.is_empty() && start.min(end) <= CHUNK;
        let shape = if is_growth { Shape::Growth } else { Shape::Edit };
        let stretch = Self { removed: gone.len(), added: come.len(), shape };
        let sharing = |shared: usize, shape| Self {
            removed: gone.len() - shared,
            added: come.len() - shared,
            shape,
        };
        // What drops much less than it adds is no window.
        let slid = overlap(gone, come).or_else(|| overlap(come, gone)).unwrap_or(0);
        let is_window = old.len().abs_diff(new.len()) <= gone.len().min(come.len()) - slid;
        let ways = [
            stretch,
            sharing(equal_positions(gone, come), Shape::Edit),
            sharing(slid, if is_window { Shape::Window } else { Shape::Edit }),
        ];
        ways.into_iter().min_by_key(|way| way.distance()).unwrap_or(stretch)
    }

    /// The bytes that the two do not share.
    pub fn distance(self) -> usize {
        self.removed + self.added
    }
}

fn common_start(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_chunks::<CHUNK>().0.iter().zip(b.as_chunks::<CHUNK>().0);
    let whole = chunks.take_while(|(a, b)| a == b).count() * CHUNK;
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

fn common_end(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_rchunks::<CHUNK>().1.iter().rev().zip(b.as_rchunks::<CHUNK>().1.iter().rev());
    let whole = chunks.take_while(|(a, b)| a == b).count() * CHUNK;
    let [a, b] = [a, b].map(|text| text[..text.len() - whole].iter().rev());
    whole + a.zip(b).take_while(|(a, b)| a == b).count()
}

/// It stops counting once the texts look unrelated.
fn equal_positions(a: &[u8], b: &[u8]) -> usize {
    let (mut equal, mut compared) = (0, 0);
    for (a, b) in a.as_chunks::<CHUNK>().0.iter().zip(b.as_chunks::<CHUNK>().0) {
        equal += usize::from(a.iter().zip(b).map(|(a, b)| u8::from(a == b)).sum::<u8>());
        compared += CHUNK;
        if compared > 2 * equal + 16 * CHUNK {
            return equal;
        }
    }
    equal + a[compared..].iter().zip(&b[compared..]).filter(|(a, b)| a == b).count()
}

/// The length of an end of `first` that `second` starts with. It is at least half of `first`.
fn overlap(first: &[u8], second: &[u8]) -> Option<usize> {
    let start = second.get(..CHUNK).filter(|_| first.len() >= CHUNK)?;
    let starts = memchr::memmem::find_iter(&first[..first.len().midpoint(CHUNK)], &start[..NEEDLE])
        .filter(|&at| first[at..].starts_with(start));
    let mut ends = starts.take(SLIDES_TRIED).map(|start| &first[start..]);
    ends.find(|end| second.starts_with(end)).map(<[u8]>::len)
}
