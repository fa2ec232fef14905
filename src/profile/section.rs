//! What every section of a profile can do, and the rows that most are made of.

use super::Site;
use crate::sort::sort_by;
use std::cmp::Ordering;

/// A part of a [`Profile`](super::Profile).
pub(crate) trait Section: Sized {
    /// Many of them, being added up.
    type Sum: Clone + Default;

    fn add_to(self, sum: &mut Self::Sum);
    /// The result has its rows in their fixed order.
    fn from_sum(sum: Self::Sum) -> Self;
    /// What came after `earlier`, a state of the same recording.
    fn since(self, earlier: Self) -> Self;
    /// Whether it has one row per key, in the fixed order.
    fn is_canonical(&self) -> bool;
    fn visit_sites(&mut self, visit: &mut dyn FnMut(&mut Site));
}

/// Figures that can be combined with others of the same key. [`rows`] writes the methods.
pub(crate) trait Row: Clone + Default {
    fn order(&self, other: &Self) -> Ordering;
    fn add(&mut self, other: &Self);
    /// Takes away the counts of an earlier state. Returns whether any are left.
    fn subtract(&mut self, earlier: &Self) -> bool;
    fn regroup_tables(&mut self);
    fn has_canonical_tables(&self) -> bool;
    fn visit_own_sites(&mut self, visit: &mut dyn FnMut(&mut Site));

    /// The sum of rows, under the default key.
    fn total(rows: impl IntoIterator<Item = Self>) -> Self {
        let mut total = Self::default();
        rows.into_iter().for_each(|row| total.add(&row));
        total
    }

    /// One row per key, sorted.
    fn grouped(rows: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut rows: Vec<Self> = rows.into_iter().collect();
        sort_by(&mut rows, Self::order);
        rows.dedup_by(|row, kept| {
            let same = row.order(kept).is_eq();
            if same {
                kept.add(row);
            }
            same
        });
        rows
    }
}

/// Says how each field of a row combines. `sites` and `key` tell rows apart, `sum`, `max` and `min`
/// are figures, and `tables` hold rows of their own. A field that is left
/// out does not compile.
macro_rules! rows {
    ($($row:ty {
        $(sites($($site:ident)*))? $(key($($key:ident)*))? $(sum($($sum:ident)*))?
        $(max($($max:ident)*))? $(min($($min:ident)*))? $(tables($($table:ident)*))?
    })*) => {$(
        #[allow(unused_variables)]
        impl $crate::profile::Row for $row {
            fn order(&self, other: &Self) -> std::cmp::Ordering {
                std::cmp::Ordering::Equal
                    $($(.then_with(|| self.$site.cmp(&other.$site)))*)?
                    $($(.then_with(|| self.$key.cmp(&other.$key)))*)?
            }

            fn add(&mut self, other: &Self) {
                let Self {
                    $($($site: _,)*)? $($($key: _,)*)? $($($sum,)*)? $($($max,)*)? $($($min,)*)?
                    $($($table,)*)?
                } = self;
                $($(*$sum = $sum.saturating_add(other.$sum);)*)?
                $($(*$max = other.$max.max(*$max);)*)?
                $($(*$min = other.$min.min(*$min);)*)?
                $($($table.extend_from_slice(&other.$table);)*)?
                self.regroup_tables();
            }

            fn regroup_tables(&mut self) {
                $($(self.$table = $crate::profile::Row::grouped(self.$table.drain(..));)*)?
            }

            fn subtract(&mut self, earlier: &Self) -> bool {
                $($(self.$sum = self.$sum.saturating_sub(earlier.$sum);)*)?
                false $($(|| self.$sum > 0)*)?
            }

            fn has_canonical_tables(&self) -> bool {
                true $($(&& $crate::profile::Section::is_canonical(&self.$table))*)?
            }

            fn visit_own_sites(&mut self, visit: &mut dyn FnMut(&mut $crate::profile::Site)) {
                $($(visit(&mut self.$site);)*)?
                $($($crate::profile::Section::visit_sites(&mut self.$table, visit);)*)?
            }
        }
    )*};
}

pub(super) use rows;

/// A section of one row: exact sums.
impl<R: Row> Section for R {
    type Sum = R;

    fn add_to(self, sum: &mut R) {
        sum.add(&self);
    }

    fn from_sum(sum: R) -> R {
        sum
    }

    fn since(mut self, earlier: R) -> R {
        self.subtract(&earlier);
        self
    }

    fn is_canonical(&self) -> bool {
        self.has_canonical_tables()
    }

    fn visit_sites(&mut self, visit: &mut dyn FnMut(&mut Site)) {
        self.visit_own_sites(visit);
    }
}

/// A section that an option turns on. It holds peaks, of which a stretch has no part.
impl<R: Row> Section for Option<R> {
    type Sum = Self;

    fn add_to(self, sum: &mut Self) {
        let Some(row) = self else { return };
        match sum {
            Some(sum) => sum.add(&row),
            None => sum.insert(row).regroup_tables(),
        }
    }

    fn from_sum(sum: Self) -> Self {
        sum
    }

    fn since(self, _earlier: Self) -> Self {
        None
    }

    fn is_canonical(&self) -> bool {
        self.iter().all(R::has_canonical_tables)
    }

    fn visit_sites(&mut self, visit: &mut dyn FnMut(&mut Site)) {
        self.iter_mut().for_each(|row| row.visit_own_sites(visit));
    }
}

/// Rows that are being added up. They are sorted only when they have doubled, so the time stays
/// near linear and the memory within twice that of the distinct rows.
#[derive(Clone, Default)]
pub(crate) struct Pile<R> {
    grouped: Vec<R>,
    new: Vec<R>,
}

impl<R: Row> Section for Vec<R> {
    type Sum = Pile<R>;

    fn add_to(self, pile: &mut Pile<R>) {
        if pile.grouped.is_empty() {
            pile.grouped = R::grouped(self);
            return;
        }
        // Similar runs have the same keys in the same order, so the next row is tried first.
        let mut next = 0;
        for row in self {
            let found = match pile.grouped.get(next) {
                Some(kept) if kept.order(&row).is_eq() => Ok(next),
                _ => pile.grouped.binary_search_by(|kept| kept.order(&row)),
            };
            match found {
                Ok(index) => pile.grouped[index].add(&row),
                Err(_) => pile.new.push(row),
            }
            next = found.map_or_else(|index| index, |index| index + 1);
        }
        if pile.new.len() > pile.grouped.len() {
            pile.grouped = Self::from_sum(std::mem::take(pile));
        }
    }

    fn from_sum(mut pile: Pile<R>) -> Self {
        pile.grouped.append(&mut pile.new);
        R::grouped(pile.grouped)
    }

    fn since(mut self, earlier: Self) -> Self {
        self.retain_mut(|row| {
            let found = earlier.binary_search_by(|earlier| earlier.order(row));
            found.map_or(true, |index| row.subtract(&earlier[index]))
        });
        self
    }

    fn is_canonical(&self) -> bool {
        self.is_sorted_by(|a, b| a.order(b).is_lt())
    }

    fn visit_sites(&mut self, visit: &mut dyn FnMut(&mut Site)) {
        self.iter_mut().for_each(|row| row.visit_own_sites(visit));
    }
}

/// For the `validate` function of each section.
pub(super) fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

/// A struct expression with a `..base`, which other crates cannot write for the profile's structs.
#[doc(hidden)]
#[macro_export]
macro_rules! row {
    ($type:ident { $($field:ident $(: $value:expr)?,)* ..$base:expr }) => {{
        let ($($field,)*) = ($({ $(let $field = $value;)? $field },)*);
        let mut row @ $type { .. } = { $base };
        $(row.$field = $field;)*
        row
    }};
}
