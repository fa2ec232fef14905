//! The frames and the tree of stacks. Both only grow, so their ids stay good.

use super::names::{Name, Names};
use crate::fault::has_room;
use crate::profile::{self, Node, Script, Site};
use crate::record::storage::arena::{ArenaVec, Interner, entries_in, try_push};
use crate::{Columns, Frame};

/// The innermost frames that are kept of a stack.
pub const MAX_FRAMES: usize = 128;

/// Frames and stacks are numbered after these, which need no memory and so are always there.
pub const STAND_INS: [&str; 4] = [Site::ENGINE, Site::OTHER, Site::DEEPER, Site::UNSAMPLED];
const ENGINE: StackId = 0;
pub const OTHER: StackId = 1;
const DEEPER: StackId = 2;
pub const UNSAMPLED: StackId = 3;
const FIRST_ID: u32 = STAND_INS.len() as u32;

/// A snapshot gives each frame its own copy of its names.
const MAX_FRAME_TEXT_BYTES: usize = 3 << 20;
const MAX_STACKS: usize = entries_in(17);

pub type StackId = u32;

/// It tells whether it is a builtin's, so that finding a stack's line takes no lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameId(u32);

impl FrameId {
    fn new(index: u32, is_builtin: bool) -> Self {
        Self(index << 1 | u32::from(is_builtin))
    }

    fn index(self) -> u32 {
        self.0 >> 1
    }

    fn is_builtin(self) -> bool {
        self.0 & 1 != 0
    }
}

/// The place in a script behind an event, and the builtin that it called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line {
    frame: FrameId,
    builtin: Option<FrameId>,
}

impl Line {
    pub const OTHER: Self = Self { frame: FrameId(OTHER << 1), builtin: None };

    /// Of a stack that is given innermost first.
    pub fn of(frames: &[FrameId]) -> Self {
        let (builtins, rest) =
            frames.split_at(frames.iter().take_while(|f| f.is_builtin()).count());
        match (rest.first(), builtins) {
            (Some(&frame), _) => Self { frame, builtin: builtins.last().copied() },
            (None, [.., inner, outer]) => Self { frame: *outer, builtin: Some(*inner) },
            (None, _) => Self { frame: frames.first().copied().unwrap_or_default(), builtin: None },
        }
    }

    pub fn frame(self) -> FrameId {
        self.frame
    }

    pub fn without_builtin(self) -> Self {
        Self { builtin: None, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FrameKey {
    function: Name,
    file: Name,
    position: [u32; 2],
    function_position: [u32; 2],
}

#[derive(Default)]
pub struct Tree {
    names: Names,
    frames: Interner<FrameKey, { entries_in(15) }>,
    stacks: Interner<Node, MAX_STACKS>,
    scripts: Interner<(Name, u64, Columns), { entries_in(14) }>,
    /// The frames and stacks of the last path, outermost first. The next usually shares most of it.
    last_path: ArenaVec<(FrameId, StackId)>,
    frame_text_bytes: usize,
    pub folded: bool,
}

impl Tree {
    /// `columns` are those of the place and of the function's start.
    pub fn frame(&mut self, frame: Frame<'_>, columns: [u32; 2]) -> FrameId {
        let function = match frame.function {
            "" => "(anonymous)",
            // No two frames may read the same.
            name if STAND_INS.contains(&name) => name.trim_matches(['(', ')']),
            name => name,
        };
        let names = self.names.intern(function).zip(self.file(frame.file));
        let id = names.and_then(|(function, file)| {
            let (position, function_position) =
                ([frame.line, columns[0]], [frame.function_line, columns[1]]);
            let key = FrameKey { function, file, position, function_position };
            self.frames.get(key).or_else(|| {
                self.frame_text_bytes =
                    self.frame_text_bytes.saturating_add(function.len() + file.len());
                (self.frame_text_bytes <= MAX_FRAME_TEXT_BYTES).then(|| self.frames.intern(key))?
            })
        });
        self.folded |= id.is_none();
        id.map_or(Line::OTHER.frame, |id| FrameId::new(id + FIRST_ID, frame.file.is_empty()))
    }

    fn file(&mut self, name: &str) -> Option<Name> {
        match Site::public_name(name) {
            ["", name] => self.names.intern(name),
            parts => {
                has_room(name.len() + (1 << 20)).then(|| self.names.intern(&parts.concat()))?
            }
        }
    }

    /// Code without a file of its own, as from `eval`, may be made of secrets, so it gets no hash.
    pub fn add_script(&mut self, file: &str, hash: u64, columns: Columns) {
        if !Site::public_name(file)[1].starts_with('<') {
            self.file(file).and_then(|file| self.scripts.intern((file, hash, columns)));
        }
    }

    /// The stack of frames that are given innermost first, if there is room for it. The last eighth
    /// is kept for [`lone_line`](Self::lone_line), so that callers are lost before lines are.
    pub fn stack(&mut self, frames: &[FrameId]) -> Option<StackId> {
        let root = (frames.len() > MAX_FRAMES).then_some(DEEPER);
        let may_add = self.stacks.values.len() < MAX_STACKS / 8 * 7;
        match frames {
            [] => Some(ENGINE),
            _ => self.descend(root, frames.iter().take(MAX_FRAMES).rev().copied(), may_add),
        }
    }

    /// A stack with one more frame inside it, if there is room for that.
    pub fn extended(&mut self, stack: StackId, frame: FrameId) -> StackId {
        let (node, may_add) =
            (Node(Some(stack), frame.index()), self.stacks.values.len() < MAX_STACKS / 8 * 7);
        let id = if may_add { self.stacks.intern(node) } else { self.stacks.get(node) };
        id.map_or(stack, |id| id + FIRST_ID)
    }

    /// A stack of just the line, for one whose callers there was no room for.
    pub fn lone_line(&mut self, line: Line) -> StackId {
        self.folded = true;
        let frames = std::iter::once(line.frame).chain(line.builtin);
        self.descend(Some(OTHER), frames, true).unwrap_or(OTHER)
    }

    fn descend(
        &mut self,
        root: Option<StackId>,
        frames: impl Iterator<Item = FrameId> + Clone,
        may_add: bool,
    ) -> Option<StackId> {
        let has_same_root = (self.last_path.first())
            .is_some_and(|&(_, first)| self.stacks.values[(first - FIRST_ID) as usize].0 == root);
        let alike =
            frames.clone().zip(self.last_path.iter()).take_while(|(frame, last)| *frame == last.0);
        let shared = if has_same_root { alike.count() } else { 0 };
        let mut stack = self.last_path[..shared].last().map(|last| last.1).or(root);
        for (depth, frame) in frames.enumerate().skip(shared) {
            self.last_path.truncate(depth);
            let node = Node(stack, frame.index());
            let id = if may_add { self.stacks.intern(node) } else { self.stacks.get(node) };
            stack = Some(id? + FIRST_ID);
            try_push(&mut self.last_path, (frame, stack?))?;
        }
        stack
    }

    /// The line's site, and the name of its builtin.
    pub fn describe(&self, line: Line) -> (Site, String) {
        let builtin = line.builtin.map(|builtin| self.site(builtin).function);
        (self.site(line.frame), builtin.unwrap_or_default())
    }

    pub fn site(&self, frame: FrameId) -> Site {
        let frame = frame.index();
        let Some(index) = frame.checked_sub(FIRST_ID) else {
            return Site::named(STAND_INS[frame as usize]);
        };
        let key = self.frames.values[index as usize];
        let ([line, column], [function_line, function_column]) =
            (key.position, key.function_position);
        let (function, file) = (self.names.get(key.function), self.names.get(key.file));
        Site { file, line, column, function, function_line, function_column, is_holder: false }
    }

    /// The tree in the order in which it grew, without samples.
    pub fn sites(&self) -> profile::Sites {
        let frames = 0..FIRST_ID + self.frames.values.len() as u32;
        let stand_ins = (0..FIRST_ID).map(|frame| Node(None, frame));
        profile::Sites {
            frames: frames.map(|frame| self.site(FrameId::new(frame, false))).collect(),
            stacks: stand_ins.chain(self.stacks.values.iter().copied()).collect(),
            samples: Vec::new(),
        }
    }

    pub fn scripts(&self) -> Vec<Script> {
        let script = |&(file, hash, columns)| {
            let (file, hash) = (self.names.get(file), format!("{hash:016x}"));
            Script { file, hash, columns, ..Script::default() }
        };
        self.scripts.values.iter().map(script).collect()
    }
}
