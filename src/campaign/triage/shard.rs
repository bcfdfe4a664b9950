//! One machine's share of the cases.

use std::fmt;
use std::str::FromStr;

/// `I/N`, counted from 1 as `seq` and job arrays count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    /// Cases are dealt out in turn, since neighbours tend to cost alike.
    pub(super) fn holds(self, position: usize) -> bool {
        position % self.of == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let parse = |(number, of): (&str, &str)| {
            Some(Shard {
                number: number.parse().ok()?,
                of: of.parse().ok()?,
            })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|it| (1..=it.of).contains(&it.number));
        shard.ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_is_in_exactly_one_shard() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        assert!((0..10).all(|at| shards.iter().filter(|shard| shard.holds(at)).count() == 1));
    }

    #[test]
    fn refuses_numbers_outside_the_range() {
        for text in ["0/3", "4/3", "0/0", "1", "1/", "-1/2", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
