//! Shares the threads among namespaces, one call at a time, in order of arrival.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread::{self, Thread, ThreadId};
use std::time::Instant;

use crate::limits;
use crate::lock::lock;

pub(super) struct CallQueue {
    threads: usize,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Thread>,
    running: Vec<(ThreadId, Instant)>,
}

/// The right to make one call, until it is dropped.
pub(super) struct Turn<'a>(&'a CallQueue);

impl CallQueue {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), queue: Mutex::default() }
    }

    pub fn take(&self) -> Turn<'_> {
        let id = thread::current().id();
        lock(&self.queue).waiting.push_back(thread::current());
        loop {
            let mut queue = lock(&self.queue);
            if queue.waiting[0].id() != id {
                drop(queue);
                thread::park();
            } else if !self.has_room(&queue) {
                drop(queue);
                thread::park_timeout(limits::SLOW_CALL / 4);
            } else {
                queue.waiting.pop_front();
                queue.running.push((id, Instant::now()));
                queue.waiting.front().into_iter().for_each(Thread::unpark);
                return Turn(self);
            }
        }
    }

    /// Slow calls are not counted, or as many endless loops as there are threads would stop every team.
    fn has_room(&self, queue: &Queue) -> bool {
        let brisk = queue.running.iter().filter(|(_, since)| since.elapsed() < limits::SLOW_CALL).count();
        brisk < self.threads && queue.running.len() < self.threads + limits::SLOW_CALLS
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let (id, mut queue) = (thread::current().id(), lock(&self.0.queue));
        queue.running.retain(|(running, _)| *running != id);
        queue.waiting.front().into_iter().for_each(Thread::unpark);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_does_not_end_lets_the_next_one_start() {
        let queue = CallQueue::new(1);
        let _endless = queue.take();
        let running = thread::scope(|scope| {
            let next = scope.spawn(|| {
                let _turn = queue.take();
                lock(&queue.queue).running.len()
            });
            next.join().unwrap()
        });
        assert_eq!(running, 2);
    }

    #[test]
    fn as_many_calls_run_at_once_as_there_are_threads() {
        // No time passes for a call that starts in the future, so it never becomes a slow one.
        let just_now = Instant::now() + std::time::Duration::from_hours(1);
        let running = |count| Queue { running: vec![(thread::current().id(), just_now); count], ..Queue::default() };
        for threads in [1, 3] {
            assert!(CallQueue::new(threads).has_room(&running(threads - 1)));
            assert!(!CallQueue::new(threads).has_room(&running(threads)));
        }
    }

    #[test]
    fn slow_calls_are_limited_too() {
        let (queue, long_ago) = (CallQueue::new(2), Instant::now() - limits::SLOW_CALL);
        let running = |slow| Queue { running: vec![(thread::current().id(), long_ago); slow], ..Queue::default() };
        assert!(queue.has_room(&running(1 + limits::SLOW_CALLS)));
        assert!(!queue.has_room(&running(2 + limits::SLOW_CALLS)));
    }
}
