//! Whether the operator is doing its job. One that is not must end, so that a standby leads and it is started afresh.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokio::sync::watch as latest;
use tokio::task::JoinHandle;

use crate::leader::Term;

pub(crate) static HEALTH: LazyLock<Health> = LazyLock::new(Health::default);

const CHECK_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Health {
    signs: Mutex<Signs>,
    /// The first task that ended when it should not have.
    lost_task: latest::Sender<Option<&'static str>>,
}

#[derive(Default)]
struct Signs {
    /// `None` in a command other than `tenon run`.
    timeout: Option<Duration>,
    /// When the engine last went round its loop. `None` on a standby.
    pulse: Option<Instant>,
    /// What must be read before the operator's view is whole and current.
    waits: BTreeMap<WaitName, Wait>,
}

/// An API version and a kind, or two other words that no other wait has.
pub(crate) type WaitName = (&'static str, &'static str);

struct Wait {
    /// When it last came nearer to its end.
    since: Instant,
    why: String,
}

impl Health {
    fn signs(&self) -> MutexGuard<'_, Signs> {
        self.signs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_timeout(&self, timeout: Duration) {
        self.signs().timeout = Some(timeout);
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.signs().timeout
    }

    pub fn note_pulse(&self) {
        self.signs().pulse = Some(Instant::now());
    }

    /// Begins a wait, or gives a new reason for one that goes on.
    pub fn note_wait(&self, name: WaitName, why: String) {
        let mut signs = self.signs();
        let since = signs.waits.get(&name).map_or_else(Instant::now, |wait| wait.since);
        signs.waits.insert(name, Wait { since, why });
    }

    pub fn note_progress(&self, name: WaitName) {
        if let Some(wait) = self.signs().waits.get_mut(&name) {
            wait.since = Instant::now();
        }
    }

    pub fn end_wait(&self, name: WaitName) {
        self.signs().waits.remove(&name);
    }

    /// For work that no decision can be made without. `why` says what is wrong if it takes too long.
    pub async fn waiting<T>(&self, why: &'static str, work: impl Future<Output = T>) -> T {
        self.note_wait(("start", why), why.into());
        let result = work.await;
        self.end_wait(("start", why));
        result
    }

    /// Whether this replica decides, and from a view of the whole cluster that is current.
    pub fn is_synced(&self) -> bool {
        let signs = self.signs();
        signs.pulse.is_some() && signs.waits.is_empty()
    }

    /// What is wrong, if anything.
    pub fn problem(&self) -> Option<String> {
        if let Some(task) = *self.lost_task.borrow() {
            return Some(format!("the task that {task} has ended"));
        }
        let signs = self.signs();
        let timeout = signs.timeout?;
        if signs.pulse.is_some_and(|at| at.elapsed() > timeout) {
            return Some(format!("the controller has taken no step for {timeout:?}"));
        }
        let stalled = signs.waits.values().find(|wait| wait.since.elapsed() > timeout)?;
        Some(format!("no progress for {timeout:?}: {}", stalled.why))
    }

    /// Returns the first problem.
    pub async fn watch_over(&self, term: Term) -> String {
        loop {
            // A standby keeps nobody from leading, and while the API server is away no replica would do better.
            if !term.is_current() {
                self.signs().waits.values_mut().for_each(|wait| wait.since = Instant::now());
            }
            match self.problem() {
                Some(problem) => return problem,
                None => tokio::time::sleep(CHECK_EVERY).await,
            }
        }
    }

    async fn supervise(&self, job: &'static str, may_end: bool, task: impl Future<Output = ()>) {
        if AssertUnwindSafe(task).catch_unwind().await.is_err() || !may_end {
            self.lost_task.send_modify(|lost| _ = lost.get_or_insert(job));
        }
    }
}

/// Starts a task that must run for as long as the operator does. `job` completes "the task that".
pub(crate) fn spawn(job: &'static str, task: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(HEALTH.supervise(job, false, task));
}

/// Starts a task that may finish or be aborted, but whose work would stay undone if it panicked.
pub(crate) fn spawn_finite(job: &'static str, task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    tokio::spawn(HEALTH.supervise(job, true, task))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem_after(may_end: bool, task: impl Future<Output = ()>) -> Option<String> {
        let health = Health::default();
        health.supervise("counts", may_end, task).now_or_never().expect("the task does not wait");
        health.problem()
    }

    #[test]
    fn a_task_that_panics_or_ends_too_soon_is_missed() {
        let missed = Some("the task that counts has ended".to_owned());
        assert_eq!(problem_after(false, async {}), missed);
        assert_eq!(problem_after(true, async { panic!("on request") }), missed);
        assert_eq!(problem_after(true, async {}), None);
    }
}
