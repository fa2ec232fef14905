//! The exports that need no outside reader to check.

use crate::{HOSTILE_NAMES, Strprof};
use strprof::report::{ADVICE_IDS, TABLE_IDS};
use strprof_testing::{Folder, Run};

#[test]
fn every_table_is_valid_csv_and_formulas_stay_text() {
    let folder = Folder::default();
    let profile = folder.run_script("a", "--marks --live --duplicates", HOSTILE_NAMES);
    let table = |id: &str| {
        let text = folder.strprof("export --format csv a.json --table").arg(id).succeeds().stdout;
        Vec::from_iter(csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap))
    };
    for id in TABLE_IDS.into_iter().chain(ADVICE_IDS) {
        assert!(
            table(id).iter().flatten().all(|field| !field.starts_with(['=', '+', '@'])),
            "{id}"
        );
    }
    assert!(table("functions").iter().any(|row| &row[0] == "'=cmd()"));
    assert_eq!(
        table("lengths").iter().map(|row| row[7].parse::<u64>().unwrap()).sum::<u64>(),
        profile.totals.bytes
    );
}

#[test]
fn folded_stacks_add_up_with_or_without_a_stack_source() {
    let folder = Folder::default();
    let mut profile = folder.run_script("a", "--marks", HOSTILE_NAMES);
    profile.sites = Default::default();
    profile.save(folder.join("b.json")).unwrap();
    for file in ["a.json", "b.json"] {
        for (metric, total) in
            [("bytes", profile.totals.bytes), ("strings", profile.totals.strings)]
        {
            let folded = folder
                .strprof(&format!("export --format folded --metric {metric} {file}"))
                .succeeds()
                .stdout;
            assert_eq!(
                folded
                    .lines()
                    .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
                    .sum::<u64>(),
                total
            );
            assert!(!folded.contains("semi;"));
        }
    }
}
