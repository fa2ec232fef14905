//! One stable sort for all rows. That of the standard library is compiled anew for each type and each
//! comparison, which for all our tables would be a fifth of the library's code.

use std::cmp::Ordering;

pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.len() < 2 {
        return;
    }
    let mut sources = sorted_indexes(items.len(), &|a, b| compare(&items[a], &items[b]));
    // Each cycle of moves is followed once. An item that is in place is its own source.
    for start in 0..sources.len() {
        let mut at = start;
        while let source = std::mem::replace(&mut sources[at], at)
            && source != start
        {
            items.swap(at, source);
            at = source;
        }
    }
}

pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

#[inline(never)]
fn sorted_indexes(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes = Vec::from_iter(0..count);
    indexes.sort_by(|&a, &b| compare(a, b));
    indexes
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn it_gives_what_the_standard_sort_does(mut items: Vec<(u8, u16)>) {
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0 % 16);
        sort_by_key(&mut items, |item| item.0 % 16);
        assert_eq!(items, expected);
    }
}
