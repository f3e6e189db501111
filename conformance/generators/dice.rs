//! Many small choices, such as those inside one mutation. They all follow from one seed, which proptest draws.

use std::hash::{DefaultHasher, Hash, Hasher};

pub struct Dice(DefaultHasher);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        Dice(hasher)
    }

    pub fn roll(&mut self) -> u64 {
        self.0.write_u8(0);
        self.0.finish()
    }

    /// A number below `limit`, or 0 if there is none.
    pub fn below(&mut self, limit: usize) -> usize {
        (self.roll() as usize).checked_rem(limit).unwrap_or(0)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One of the items, each as often as its weight says.
    pub fn weighted<T>(&mut self, mut items: impl Iterator<Item = (usize, T)> + Clone) -> T {
        let (roll, mut sum) = (self.below(items.clone().map(|(weight, _)| weight).sum()), 0);
        let passes_roll = |(weight, _): &(usize, T)| {
            sum += weight;
            sum > roll
        };
        items.find(passes_roll).expect("some item has a weight").1
    }

    pub fn among<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    /// Another value, mostly a neighbour or an extreme.
    pub fn nudge(&mut self, value: u16) -> u16 {
        let other = self.below(usize::from(value) * 2 + 4) as u16;
        self.pick(&[value.wrapping_add(1), value.wrapping_sub(1), value.wrapping_sub(2), other, other, 0, u16::MAX])
    }

    /// Removes, repeats or moves one item.
    pub fn disturb<T: Clone>(&mut self, items: &mut Vec<T>) -> Option<()> {
        let (from, to) = (self.among(0..items.len())?, self.below(items.len()));
        match self.below(5) {
            0 | 1 => drop(items.remove(from)),
            2 | 3 => items.insert(to, items[from].clone()),
            _ => items.swap(from, to),
        }
        Some(())
    }
}
