//! Generics, closures, inlining, the allocator and a second thread.

use std::collections::BTreeMap;

mod orders {
    use super::BTreeMap;

    pub struct Book(pub BTreeMap<u64, String>);

    impl Book {
        #[inline(never)]
        pub fn fill(&mut self, seed: u64) -> u64 {
            (0..2000).fold(seed, |state, _| {
                let state = super::mix(state);
                self.0.insert(state >> 52, state.to_string());
                state
            })
        }
    }
}

#[inline(always)]
fn mix(state: u64) -> u64 {
    state.wrapping_mul(6364136223846793005).wrapping_add(1)
}

#[inline(never)]
fn trade() {
    let mut state = 1;
    while state != 0 {
        state = orders::Book(BTreeMap::new()).fill(state);
    }
}

fn main() {
    let other = std::thread::spawn(trade);
    trade();
    other.join().unwrap();
}
