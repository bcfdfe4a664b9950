//! Where to cut a range so that the fewest tests are expected.
//!
//! A cut at even odds is not always the best. If one answer has nearly half of the chance, a cut right
//! beside it finds it with one test, and the even cut a little further on needs a second. So this builds
//! the best search tree by dynamic programming, over groups of neighbouring answers to keep it cheap.

/// Answers are grouped until a group has this share of the chance.
const GROUP_SHARE: f64 = 1.0 / 24.0;

/// The index of the last answer before the cut. There are at least two `chances`, all positive.
pub fn best_cut(chances: &[f64]) -> usize {
    debug_assert!(chances.len() >= 2);
    let groups = groups(chances);
    let count = groups.len();
    // For each run of groups, the tests that it is expected to add, and its best first cut.
    let mut best = vec![vec![(0.0, 0); count]; count];
    for first in (0..count).rev() {
        let mut chance = groups[first].chance;
        for last in first + 1..count {
            chance += groups[last].chance;
            let cost = |cut: usize| (chance + best[first][cut].0 + best[cut + 1][last].0, cut);
            let cheapest = (first..last).map(cost).min_by(|a, b| a.0.total_cmp(&b.0));
            best[first][last] = cheapest.expect("the run has two groups");
        }
    }
    groups[best[0][count - 1].1].last
}

struct Group {
    last: usize,
    chance: f64,
}

/// There are at least two. An answer that is likely enough by itself is a group of its own.
fn groups(chances: &[f64]) -> Vec<Group> {
    let most = GROUP_SHARE * chances.iter().sum::<f64>();
    let mut groups: Vec<Group> = vec![];
    for (last, &chance) in chances.iter().enumerate() {
        match groups.last_mut() {
            Some(group) if group.chance + chance <= most => {
                group.last = last;
                group.chance += chance;
            }
            _ => groups.push(Group { last, chance }),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_chances_are_cut_near_the_middle() {
        assert_eq!(best_cut(&[1.0; 2]), 0);
        assert_eq!(best_cut(&[1.0; 8]), 3);
        assert!((300..700).contains(&best_cut(&[1.0; 1000])));
    }

    #[test]
    fn a_likely_answer_is_asked_about_alone() {
        let mut chances = vec![0.0055; 101];
        chances[0] = 0.45;
        assert_eq!(best_cut(&chances), 0);
        chances.reverse();
        assert_eq!(best_cut(&chances), 99);
    }
}
