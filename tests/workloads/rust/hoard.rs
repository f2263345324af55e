//! One function leaks and one only churns. Prints the bytes that each asked for.

const ROUNDS: usize = 2000;
const KEPT_BYTES: usize = 20_000;
const SCRATCH_BYTES: usize = 120_000;

#[inline(never)]
fn leak() -> usize {
    Box::leak(vec![0u8; KEPT_BYTES].into_boxed_slice()).as_ptr() as usize
}

#[inline(never)]
fn churn() -> usize {
    let scratch = Vec::<u8>::with_capacity(SCRATCH_BYTES);
    scratch.as_ptr() as usize
}

fn main() {
    let mut seen = 0;
    for _ in 0..ROUNDS {
        // Or the compiler would leave the allocations out.
        unsafe { std::ptr::write_volatile(&mut seen, leak() ^ churn()) };
    }
    let (leak, churn) = (ROUNDS * KEPT_BYTES, ROUNDS * SCRATCH_BYTES);
    println!("{{\"leak\": {leak}, \"churn\": {churn}}}");
}
