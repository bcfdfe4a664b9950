//! Lists whose items can depend on earlier ones.

/// An item is known by a number that it keeps in every sublist.
pub trait List: Clone {
    /// In ascending order.
    fn items(&self) -> &[usize];

    /// The sublist of `items`, less those that then lack something they depend on. This is cheap
    /// beside a test, above all when `items` starts as this list does.
    fn keep(&self, items: &[usize]) -> Self;

    /// As [`List::keep`], but cheaper: it may overlook a rare dependence, and so keep too much.
    fn keep_roughly(&self, items: &[usize]) -> Self {
        self.keep(items)
    }

    /// The items among `earlier` that `wanted` plainly depends on, however indirectly. This is far cheaper
    /// than a sublist, and may overlook any of them.
    fn plain_enablers(&self, _earlier: &[usize], _wanted: &[usize]) -> Vec<usize> {
        vec![]
    }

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
    list.keep(&items_of_prefix_and(list, count, others))
}

fn items_of_prefix_and(list: &impl List, count: usize, others: &[usize]) -> Vec<usize> {
    debug_assert!(others.is_sorted());
    let (prefix, rest) = list.items().split_at(count);
    let later = others
        .iter()
        .filter(|item| rest.binary_search(item).is_ok());
    prefix.iter().chain(later).copied().collect()
}

/// The first `floor` items of `list`, `wanted`, and as few others as `wanted` needs.
///
/// The shortest prefix that lets everything stay ends in an item that is needed. That item joins
/// the wanted ones, and the search goes on before it. The plain enablers join them without a search.
pub(super) fn with_enablers<L: List>(list: &L, floor: usize, wanted: &[usize]) -> L {
    let mut wanted = wanted.to_vec();
    let mut enough = wanted
        .last()
        .map_or(0, |last| list.items().partition_point(|item| item < last));
    loop {
        let earlier = list.items().get(floor..enough).unwrap_or_default();
        wanted.extend(list.plain_enablers(earlier, &wanted));
        wanted.sort_unstable();
        wanted.dedup();
        let least = prefix_and(list, floor, &wanted);
        if enough <= floor || has_all(&least, &wanted) {
            return least;
        }
        enough = shortest_prefix(list, floor, enough, &wanted) - 1;
        wanted.push(list.items()[enough]);
    }
}

/// The length of the shortest prefix that lets all of `wanted` stay. Rough sublists find it, and an
/// exact one checks it.
fn shortest_prefix(list: &impl List, too_few: usize, enough: usize, wanted: &[usize]) -> usize {
    let is_enough = |count| has_all(&prefix_and(list, count, wanted), wanted);
    let seems_enough = |count| {
        let items = items_of_prefix_and(list, count, wanted);
        has_all(&list.keep_roughly(&items), wanted)
    };
    let guess = bisect(too_few, enough, seems_enough);
    if guess == enough || is_enough(guess) {
        guess
    } else {
        bisect(guess, enough, is_enough)
    }
}

/// The least count above `too_few` that is enough.
fn bisect(mut too_few: usize, mut enough: usize, is_enough: impl Fn(usize) -> bool) -> usize {
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if is_enough(middle) {
            enough = middle
        } else {
            too_few = middle
        }
    }
    enough
}
