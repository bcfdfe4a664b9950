//! Lists whose items can depend on earlier ones.

/// An item is known by a number that it keeps in every sublist.
pub trait List: Clone {
    /// In ascending order.
    fn items(&self) -> &[usize];

    /// The sublist of `items`, less those that then lack something they depend on. This is cheap
    /// beside a test, above all when `items` starts as this list does.
    fn keep(&self, items: &[usize]) -> Self;

    /// For each suspect, a positive number in proportion to the chance that it is the last that the
    /// test needs beside `culprits`. This changes how many tests a search takes, never whether it is right.
    fn weights(&self, suspects: &[usize], culprits: &[usize]) -> Vec<f64>;

    /// The chance that the test needs nothing but `culprits`, and what enables them.
    fn chance_of_no_more(&self, culprits: &[usize]) -> f64;
}

/// A list that knows which of its items may only be able to go together.
pub trait Pairs: List {
    /// Pairs of items of which one may undo or rely on the other.
    fn related_pairs(&self) -> Vec<[usize; 2]>;

    /// Whether a test could not tell the two apart.
    fn is_equivalent(&self, other: &Self) -> bool;
}

pub(super) fn has_all(list: &impl List, wanted: &[usize]) -> bool {
    wanted
        .iter()
        .all(|item| list.items().binary_search(item).is_ok())
}

/// The first `count` items of `list`, and `others`, which are in ascending order.
pub(super) fn prefix_and<L: List>(list: &L, count: usize, others: &[usize]) -> L {
    debug_assert!(others.is_sorted());
    let (prefix, rest) = list.items().split_at(count);
    let later = others
        .iter()
        .filter(|item| rest.binary_search(item).is_ok());
    list.keep(&prefix.iter().chain(later).copied().collect::<Vec<_>>())
}

/// The first `floor` items of `list`, `wanted`, and as few others as `wanted` needs.
///
/// The shortest prefix that lets everything stay ends in an item that is needed. That item joins
/// the wanted ones, and the search goes on before it.
pub(super) fn with_enablers<L: List>(list: &L, floor: usize, wanted: &[usize]) -> L {
    let mut wanted = wanted.to_vec();
    let mut enough = wanted
        .last()
        .map_or(0, |last| list.items().partition_point(|item| item < last));
    loop {
        let least = prefix_and(list, floor, &wanted);
        if enough <= floor || has_all(&least, &wanted) {
            return least;
        }
        let mut too_few = floor;
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            if has_all(&prefix_and(list, middle, &wanted), &wanted) {
                enough = middle
            } else {
                too_few = middle
            }
        }
        enough -= 1;
        let enabler = list.items()[enough];
        if let Err(at) = wanted.binary_search(&enabler) {
            wanted.insert(at, enabler);
        }
    }
}
