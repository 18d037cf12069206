//! Ending long work early, when its caller asks.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

/// Why work ended early: what the caller's `Ask` gave, or a panic's payload.
pub type Cause = Box<dyn Any + Send>;

/// Gives a cause if the work should end. It is only ever called on the caller's own thread.
pub type Ask = fn() -> Option<Cause>;

const PAUSE: Duration = Duration::from_millis(100);

thread_local! {
    static WATCH: Cell<Option<(Ask, Option<Instant>)>> = const { Cell::new(None) };
}

/// Runs `work`, whose checkpoints call `ask` about ten times a second.
pub fn watching<R>(ask: Ask, work: impl FnOnce() -> R) -> Result<R, Cause> {
    let outer = WATCH.replace(Some((ask, None)));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    WATCH.set(outer);
    result
}

/// Unwinds to [`watching`] if the caller wants the work to end. Does nothing on other threads.
pub fn checkpoint() {
    let Some((ask, asked)) = WATCH.get() else { return };
    if asked.is_none_or(|then| then.elapsed() >= PAUSE) {
        if let Some(cause) = asked.and_then(|_| ask()) {
            panic::resume_unwind(cause);
        }
        WATCH.set(Some((ask, Some(Instant::now()))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parallel;

    #[test]
    fn endless_work_on_several_threads_ends_with_the_cause() {
        let endless = || parallel::map(0..u32::MAX, |_| std::thread::sleep(PAUSE / 10));
        let cause = watching(|| Some(Box::new("stop")), endless).unwrap_err();
        assert_eq!(cause.downcast_ref(), Some(&"stop"));
    }
}
