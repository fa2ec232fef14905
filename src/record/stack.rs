//! Reading the script's stack through the engine's callback.

use super::detail::Detail;
use super::lock::Lock;
use super::sites::FrameId;
use crate::Frame;

/// The innermost frames that are kept of a stack.
pub const MAX_FRAMES: usize = 128;

/// Enough frames to reach the script line behind a builtin and its helpers.
pub const LINE_FRAMES: usize = 8;

const CACHE_SLOTS: usize = 2048;

pub type Source = Box<dyn FnMut(&mut Stack<'_>) + Send>;

#[derive(Clone, Copy, Default)]
struct Cached {
    key: (usize, u32),
    generation: u64,
    frame: FrameId,
}

/// The engine's callbacks, and what calling them takes. They run without the lock on [`Detail`],
/// so they may record, take a snapshot, fork or exit.
#[derive(Default)]
pub struct Callbacks {
    pub source: Option<Source>,
    pub reference_counter: Option<Box<dyn FnMut(usize) -> usize + Send>>,
    cache: Vec<Cached>,
    frames: Vec<FrameId>,
}

impl Callbacks {
    /// Up to `depth` frames, innermost first, and one more if the stack goes on. Cached frames are
    /// valid for one `generation`.
    pub fn read_stack(
        &mut self,
        depth: usize,
        generation: u64,
        detail: &Lock<Detail>,
    ) -> &[FrameId] {
        self.frames.clear();
        if let Some(source) = &mut self.source {
            self.cache.resize(CACHE_SLOTS, Cached::default());
            // A slot that was never written has generation 0.
            let generation = generation + 1;
            source(&mut Stack {
                frames: &mut self.frames,
                cache: &mut self.cache,
                depth,
                generation,
                detail,
            });
        }
        &self.frames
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
    frames: &'a mut Vec<FrameId>,
    cache: &'a mut [Cached],
    depth: usize,
    generation: u64,
    detail: &'a Lock<Detail>,
}

impl Stack<'_> {
    /// Adds the next frame outwards. Its names are copied.
    pub fn push(&mut self, frame: Frame<'_>) {
        if !self.is_full() {
            self.frames.push(self.detail.lock().sites.frame(frame));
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
