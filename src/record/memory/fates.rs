//! What becomes of ropes.

use crate::profile::Ropes;

/// What has become of one so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fate {
    #[default]
    NoRope,
    Unused,
    Extended,
    FlattenedAtOnce,
    FlattenedLater,
    FlattenedAgain,
}

impl Fate {
    /// After it has become part of another rope.
    pub fn extended(self) -> Self {
        if self == Self::Unused { Self::Extended } else { self }
    }

    /// `is_at_once` if no other block has been made since the rope was.
    pub fn flattened(self, is_at_once: bool) -> Self {
        match self {
            Self::NoRope => self,
            Self::Unused | Self::Extended if is_at_once => Self::FlattenedAtOnce,
            Self::Unused | Self::Extended => Self::FlattenedLater,
            _ => Self::FlattenedAgain,
        }
    }
}

/// How many ropes have each.
#[derive(Default)]
pub struct Fates([u64; Fate::FlattenedAgain as usize + 1]);

impl Fates {
    pub fn change(&mut self, fate: &mut Fate, to: Fate) {
        let before = &mut self.0[std::mem::replace(fate, to) as usize];
        *before = before.saturating_sub(1);
        self.0[to as usize] += 1;
    }

    pub fn counts(&self) -> Ropes {
        let [_, _, extended, flattened_at_once, flattened_later, flattened_again] = self.0;
        let (followed, none) = (self.0[1..].iter().sum(), Ropes::default());
        Ropes { followed, extended, flattened_at_once, flattened_later, flattened_again, ..none }
    }
}
