//! States part-way through a replay, from which another can start.

use std::rc::Rc;

use crate::transform::Context;

/// A snapshot's memory grows with the ids in it, so this bounds the memory of all of them.
const MOST_IDS: usize = 300_000;
const MOST_SNAPSHOTS: usize = 32;

/// By the number of steps applied, ascending from zero.
pub struct Snapshots(Vec<(usize, Rc<Context>)>);

impl Snapshots {
    pub fn new(start: Context) -> Snapshots {
        Snapshots(vec![(0, Rc::new(start))])
    }

    pub fn start(&self) -> &Context {
        &self.0[0].1
    }

    fn count_up_to(&self, steps: usize) -> usize {
        debug_assert_eq!(self.0[0].0, 0, "the start is never dropped");
        self.0.partition_point(|(done, _)| *done <= steps)
    }

    pub fn up_to(&self, steps: usize) -> Snapshots {
        Snapshots(self.0[..self.count_up_to(steps)].to_vec())
    }

    /// The last snapshot that has at most `steps` applied.
    pub fn nearest(&self, steps: usize) -> (usize, Context) {
        let (done, cx) = &self.0[self.count_up_to(steps) - 1];
        (*done, Context::clone(cx))
    }

    /// Makes room by dropping the older snapshots that are cheapest to make again.
    pub fn insert(&mut self, steps: usize, cx: Context) {
        let at = self.count_up_to(steps);
        if self.0[at - 1].0 == steps {
            return;
        }
        self.0.insert(at, (steps, Rc::new(cx)));
        let ids = |all: &[(usize, Rc<Context>)]| {
            all.iter()
                .map(|(_, cx)| cx.module.bound() as usize)
                .sum::<usize>()
        };
        while self.0.len() > MOST_SNAPSHOTS || ids(&self.0) > MOST_IDS {
            let older = (1..self.0.len()).filter(|&at| self.0[at].0 != steps);
            let Some(cheapest) = older.min_by_key(|&at| self.0[at].0 - self.0[at - 1].0) else {
                return;
            };
            self.0.remove(cheapest);
        }
    }
}
