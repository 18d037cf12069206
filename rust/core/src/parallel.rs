//! Work shared between threads that end with the call.
//!
//! No pool outlives a call, so a host process can fork at any time between calls.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;

use crate::interrupt;

/// How many threads a call may use: `EVENHAND_THREADS`, or every core that the process may run on.
pub fn threads() -> usize {
    let chosen = std::env::var("EVENHAND_THREADS").ok().and_then(|n| n.parse().ok());
    chosen.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
}

/// `0..len` in consecutive ranges of `size`, the last one possibly shorter.
pub fn ranges(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let size = size.max(1);
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

/// The places of the texts in consecutive ranges, each of about `bytes` bytes.
pub fn by_size(texts: &[&str], bytes: usize) -> std::vec::IntoIter<Range<usize>> {
    let (mut ranges, mut start, mut held) = (Vec::new(), 0, 0);
    for (end, text) in (1..).zip(texts) {
        held += text.len() + 1;
        if held >= bytes || end == texts.len() {
            ranges.push(start..end);
            (start, held) = (end, 0);
        }
    }
    ranges.into_iter()
}

/// Runs `work` on every job and returns the results in the jobs' order.
///
/// A single job runs on the calling thread. Results do not depend on the thread count as long as
/// the jobs do not: cut floating-point sums into jobs of a fixed size. The caller can
/// [`interrupt`] the work between jobs, so none should take long.
pub fn map<J, R: Send>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(J) -> R + Sync,
) -> Vec<R> {
    let helpers = if jobs.len() > 1 { threads().min(jobs.len()) - 1 } else { 0 };
    if helpers == 0 {
        return jobs.inspect(|_| interrupt::checkpoint()).map(work).collect();
    }
    let queue = Mutex::new(jobs.enumerate());
    let next = || {
        // An interruption poisons the lock, which ends the other threads' work too.
        let mut jobs = queue.lock().ok()?;
        interrupt::checkpoint();
        jobs.next()
    };
    let drain = || std::iter::from_fn(next).map(|(at, job)| (at, work(job))).collect::<Vec<_>>();
    let mut done = thread::scope(|scope| {
        // If the system has no thread to give, the calling thread does that share too.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
        let spawned: Vec<_> = (0..helpers).filter_map(spawn).collect();
        let mut done = drain();
        for helper in spawned {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|&(at, _)| at);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_jobs() {
        let parts = map(ranges(1000, 7), |range| range.collect::<Vec<_>>());
        assert_eq!(parts.concat(), (0..1000).collect::<Vec<_>>());
    }
}
