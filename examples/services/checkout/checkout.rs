//! A demo service in Rust: prices carts and writes receipts for argv[1] seconds.

use std::collections::HashMap;
use std::time::{Duration, Instant};

struct Cart {
    items: Vec<String>,
}

impl Cart {
    #[inline(never)]
    fn total(&self, prices: &HashMap<String, u64>) -> u64 {
        self.items.iter().filter_map(|item| prices.get(item)).sum()
    }

    #[inline(never)]
    fn receipt(&self, total: u64) -> String {
        let lines: Vec<_> = self.items.iter().map(|i| format!("1 x {i:>20}")).collect();
        format!("{}\n{total}", lines.join("\n"))
    }
}

fn main() {
    let seconds = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let end = Instant::now() + Duration::from_secs(seconds.unwrap_or(10));
    let prices: HashMap<_, _> = (0..20_000).map(|id| (format!("sku-{id}"), id)).collect();
    let cart = Cart {
        items: prices.keys().cloned().collect(),
    };
    while Instant::now() < end {
        assert!(!cart.receipt(cart.total(&prices)).is_empty());
        std::thread::sleep(Duration::from_millis(4));
    }
}
