//! Rust with an inlined method, a trait and generic code.

mod ledger {
    pub struct Book(pub Vec<u64>);

    impl Book {
        #[inline(always)]
        fn weigh(entry: u64) -> u64 {
            entry.wrapping_mul(0x9e37_79b9) ^ (entry >> 7)
        }

        #[inline(never)]
        pub fn total(&mut self) -> u64 {
            self.0.sort_by_key(|entry| entry % 97);
            self.0.iter().fold(0, |sum, entry| Self::weigh(sum ^ entry))
        }
    }
}

fn main() {
    let count = std::env::args().count() as u64 * 1000;
    println!("{}", ledger::Book((0..count).collect()).total());
}
