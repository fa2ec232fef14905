//! The figures of threads and runtimes, on their way to one profile.

use super::stacks::accounts::Account;
use crate::profile::{Merger, Profile, Row, Sample};
use hashbrown::HashMap;

/// The samples are apart, because they name their stacks by their ids in the one tree.
#[derive(Clone, Default)]
pub struct Parts {
    pub sections: Merger,
    pub samples: HashMap<Account, Sample>,
}

impl Parts {
    pub fn add(&mut self, sections: Profile, samples: impl IntoIterator<Item = Sample>) {
        self.sections.add(sections);
        for Sample { stack, cause, weight, rise } in samples {
            if weight != Default::default() {
                let new = || Sample { stack, cause, ..Sample::default() };
                let sum = self.samples.entry((stack, cause)).or_insert_with(new);
                sum.weight.add(&weight);
                if let Some(rise) = rise {
                    sum.rise.get_or_insert_default().keep_larger(&rise);
                }
            }
        }
    }
}
