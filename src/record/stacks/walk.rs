//! Reading the script's stack through the engine's callback.

use super::tree::{FrameId, MAX_FRAMES, Tree};
use crate::Frame;
use crate::record::storage::arena::ArenaVec;
use crate::record::storage::lock::Lock;

const CACHE_SLOTS: usize = 2048;

#[derive(Clone, Copy, Default)]
struct Cached {
    key: (usize, u32),
    generation: u64,
    frame: FrameId,
}

/// What one thread needs to read stacks.
#[derive(Default)]
pub struct Walker {
    cache: ArenaVec<Cached>,
    frames: ArenaVec<FrameId>,
    pub hosts: HostFrames,
}

/// The frames that the host has pushed, outermost first. Those past the limit are only counted.
#[derive(Default)]
pub struct HostFrames {
    frames: [FrameId; 16],
    count: usize,
}

impl HostFrames {
    pub fn push(&mut self, frame: FrameId) {
        if let Some(place) = self.frames.get_mut(self.count) {
            *place = frame;
        }
        self.count += 1;
    }

    pub fn pop(&mut self) {
        self.count = self.count.saturating_sub(1);
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

impl Walker {
    /// Up to `depth` frames, innermost first, and one more if the stack goes on. Cached frames are
    /// valid for one `generation`, which is not 0.
    pub fn walk(
        &mut self,
        depth: usize,
        generation: u64,
        tree: &Lock<Tree>,
        source: impl FnOnce(&mut Stack<'_>),
    ) -> &[FrameId] {
        let Self { cache, frames, hosts } = self;
        frames.clear();
        let missing = CACHE_SLOTS - cache.len();
        if cache.try_reserve(missing).and(frames.try_reserve(MAX_FRAMES + 1)).is_ok() {
            cache.resize(CACHE_SLOTS, Cached::default());
            source(&mut Stack { frames, cache, depth, generation, tree });
            for &frame in hosts.frames[..hosts.count.min(hosts.frames.len())].iter().rev() {
                if frames.len() <= depth {
                    frames.push(frame);
                }
            }
        }
        frames
    }
}

/// What a stack source fills with the script's frames, innermost first.
///
/// ```
/// use strprof::{Frame, StringProfiler, Text};
///
/// let profiler = StringProfiler::new();
/// profiler.set_stack_source(|stack| {
///     stack.push(Frame { function: "join", ..Frame::default() });
///     stack.push(Frame { function: "render", file: "page.js", line: 12, function_line: 9 });
/// });
/// profiler.record_string(Text::Utf8("<li>"));
/// assert_eq!(profiler.snapshot().sites.lines()[0].site.location(), "page.js:12");
/// ```
pub struct Stack<'a> {
    frames: &'a mut ArenaVec<FrameId>,
    cache: &'a mut [Cached],
    depth: usize,
    generation: u64,
    tree: &'a Lock<Tree>,
}

impl Stack<'_> {
    /// Adds the next frame outwards. Its names are copied.
    pub fn push(&mut self, frame: Frame<'_>) {
        self.push_at(frame, 0, 0);
    }

    /// The same, with the column being run and that at which the function starts, from 1.
    pub fn push_at(&mut self, frame: Frame<'_>, column: u32, function_column: u32) {
        if !self.is_full() {
            self.frames.push(self.tree.lock().frame(frame, [column, function_column]));
        }
    }

    /// Adds the frame that `key` stands for, and calls `describe` to [`push`](Self::push) it only
    /// if the key is new. A key is a function's address and a position in it, or the like. Call
    /// `forget_frames` before a key can come to mean another frame.
    #[inline]
    pub fn push_cached(&mut self, key: (usize, u32), describe: impl FnOnce(&mut Self)) {
        if self.is_full() {
            return;
        }
        let hash = (key.0 as u64 ^ u64::from(key.1) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (hash >> (u64::BITS - CACHE_SLOTS.ilog2())) as usize;
        let cached = self.cache[slot];
        if cached.key == key && cached.generation == self.generation {
            return self.frames.push(cached.frame);
        }
        let before = self.frames.len();
        describe(self);
        if let [frame] = self.frames[before..] {
            self.cache[slot] = Cached { key, generation: self.generation, frame };
        }
    }

    /// Whether further frames would be ignored, so that the source can stop.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.frames.len() > self.depth
    }
}
