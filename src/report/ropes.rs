//! Whether ropes pay, and what becomes of them.

use super::Cell::{Bytes, Change, Count};
use super::{Cell, Rows, Table};
use crate::profile::{Profile, sum};

pub fn balance(profile: &Profile, _rows: Rows) -> Table {
    let (ropes, flattens) = (&profile.ropes, profile.all_flattens());
    let mut table =
        Table::new("ropes", "What ropes spared and cost", &["figure", "count", "units"]);
    if ropes.units == 0 {
        return table;
    }
    let spared =
        i128::from(ropes.units) - i128::from(ropes.leaf_units) - i128::from(flattens.units);
    table.push([
        "flat copies not made".into(),
        Count(profile.all_concats().tree),
        Count(ropes.units),
    ]);
    table.push(["copies into leaves".into(), Count(ropes.leaf_copies), Count(ropes.leaf_units)]);
    table.push(["flattens".into(), Count(flattens.count), Count(flattens.units)]);
    table.push(["copying spared".into(), Cell::Empty, Change(spared)]);
    let (nodes, bytes) =
        (super::counted(profile.totals.rope_nodes, "node"), Bytes(ropes.node_bytes));
    table.notes.push(format!("Copying spared is what flat concatenations would have copied, less what ropes copied after all. \
         That took {nodes}, of {bytes} in all."));
    table
}

pub fn fates(profile: &Profile, _rows: Rows) -> Table {
    let ropes = &profile.ropes;
    let mut table = Table::new("rope-fates", "What became of ropes", &["fate", "ropes", "share"]);
    let fates = [
        ("flattened at once", ropes.flattened_at_once),
        ("flattened later", ropes.flattened_later),
        ("flattened more than once", ropes.flattened_again),
        ("only became part of another", ropes.extended),
    ];
    let never = ropes.followed.saturating_sub(sum(fates.map(|fate| fate.1)));
    for (fate, count) in
        fates.into_iter().chain([("never flattened", never)]).filter(|_| ropes.followed > 0)
    {
        table.push([fate.into(), Count(count), Cell::share(count, ropes.followed)]);
    }
    table
}
