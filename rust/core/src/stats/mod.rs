//! Bias scores, rank statistics and resampling.

pub mod bootstrap;
pub mod leave_one_out;
pub mod shuffle;

/// The `counter`th random number of stream `seed`: SplitMix64 (Steele et al. 2014).
///
/// Being a pure function of both, it gives the same draws in any order and on any thread.
#[inline(always)]
pub fn random(seed: u64, counter: u64) -> u64 {
    let mut x = seed.wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
