//! Random choices that are the same on every machine.

use std::cell::RefCell;

use rand::{Rng as _, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Only ChaCha's stream of words is promised to stay the same between platforms and releases, so
/// all sampling is done here. Methods take `&self` so that a choice can borrow from the module.
pub struct Rng(RefCell<ChaCha8Rng>);

impl Rng {
    pub fn new(seed: u64) -> Rng {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Rng(RefCell::new(ChaCha8Rng::from_seed(key)))
    }

    pub fn below(&self, bound: u32) -> u32 {
        ((u64::from(self.0.borrow_mut().next_u32()) * u64::from(bound)) >> 32) as u32
    }

    /// Both ends are included.
    pub fn between(&self, low: u32, high: u32) -> u32 {
        low + self.below(high - low + 1)
    }

    pub fn percent(&self, chance: u32) -> bool {
        self.below(100) < chance
    }

    pub fn coin(&self) -> bool {
        self.percent(50)
    }

    pub fn pick<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        let index = self.below(items.len() as u32) as usize;
        (!items.is_empty()).then(|| items.swap_remove(index))
    }

    /// The numbers below `count`, in any order.
    pub fn permutation(&self, count: usize) -> Vec<u32> {
        let mut order: Vec<u32> = (0..count as u32).collect();
        (1..count).for_each(|last| order.swap(last, self.below(last as u32 + 1) as usize));
        order
    }
}
