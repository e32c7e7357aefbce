//! Paces commands, so that the rest of the controller may ask for the same thing on every tick.

use ahash::AHashMap;
use jiff::{SignedDuration, Timestamp};
use tenon_model::{NodeName, PodRecord, after};

use crate::command::{Command, Event, Key, Outcome, Subject};

/// How long a watch may take to show what a command did.
const ECHO: SignedDuration = SignedDuration::from_secs(2);
const FIRST_BACKOFF: SignedDuration = SignedDuration::from_millis(250);
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_secs(60);
/// A budget can open at any moment, and another evictor may take the opening.
const LONGEST_BACKOFF_AFTER_REFUSAL: SignedDuration = SignedDuration::from_secs(10);
const REPEAT_EVENTS_AFTER: SignedDuration = SignedDuration::from_mins(30);
/// The rest follow in later steps, if they still hold.
const EVENTS_PER_STEP: usize = 200;

#[derive(Default)]
pub(crate) struct Outbox {
    sent: AHashMap<Key, Sent>,
    /// What was last said about each subject for each reason: several messages, if they came at once.
    raised: AHashMap<(Subject, &'static str), (Timestamp, Vec<String>)>,
    pub commands: Vec<Command>,
    pub events: Vec<Event>,
}

struct Sent {
    command: Command,
    /// `None` while the command is under way.
    quiet_until: Option<Timestamp>,
    failures: u32,
    refusal: Option<String>,
}

impl Outbox {
    /// Says whether the command went out.
    pub fn send(&mut self, command: Command, now: Timestamp) -> bool {
        let key = command.key();
        let last = self.sent.get(&key);
        let waits = |last: &Sent| match last.quiet_until {
            None => true,
            Some(until) => now < until && (last.failures > 0 || last.command == command),
        };
        if last.is_some_and(waits) {
            return false;
        }
        let (failures, refusal) = last.map_or((0, None), |last| (last.failures, last.refusal.clone()));
        self.sent.insert(key, Sent { command: command.clone(), quiet_until: None, failures, refusal });
        self.commands.push(command);
        true
    }

    /// Returns the command that ended.
    pub fn acknowledge(&mut self, key: &Key, outcome: &Outcome, now: Timestamp) -> Option<Command> {
        let sent = self.sent.get_mut(key)?;
        let backoff = FIRST_BACKOFF * (1 << sent.failures.min(10));
        let (failures, quiet, refusal) = match outcome {
            Outcome::Failed(_) => (sent.failures + 1, backoff.min(LONGEST_BACKOFF), None),
            Outcome::Refused(why) => (sent.failures + 1, backoff.min(LONGEST_BACKOFF_AFTER_REFUSAL), Some(why.clone())),
            _ => (0, ECHO, None),
        };
        (sent.failures, sent.quiet_until, sent.refusal) = (failures, Some(after(now, quiet)), refusal);
        Some(sent.command.clone())
    }

    pub fn is_under_way(&self, key: &Key) -> bool {
        self.sent.get(key).is_some_and(|sent| sent.quiet_until.is_none())
    }

    pub fn keeps_failing(&self, key: &Key) -> bool {
        self.sent.get(key).is_some_and(|sent| sent.failures >= 3)
    }

    /// The node that a pod was pointed at so recently that the watch does not show it.
    pub fn nomination(&self, it: &PodRecord, now: Timestamp) -> Option<&NodeName> {
        let sent = self.sent.get(&Key::Nominate(it.pod.id.clone()))?;
        let Command::Nominate { node, version, .. } = &sent.command else { return None };
        // The write named the version that it follows, so any other one shows what became of it.
        let is_unseen = |until| sent.failures == 0 && now < until && *version == it.version;
        sent.quiet_until.is_none_or(is_unseen).then_some(node)
    }

    pub fn is_nominating(&self) -> bool {
        self.sent.iter().any(|(key, sent)| matches!(key, Key::Nominate(_)) && sent.quiet_until.is_none())
    }

    /// A PodDisruptionBudget of the namespace has opened, so the evictions that were refused there need not wait.
    pub fn retry_evictions(&mut self, namespace: &str, now: Timestamp) {
        let is_near = |key: &Key| matches!(key, Key::Evict(pod) if pod.namespace() == namespace);
        for (_, sent) in self.sent.iter_mut().filter(|(key, sent)| is_near(key) && sent.refusal.is_some()) {
            sent.quiet_until = sent.quiet_until.map(|until| until.min(now));
        }
    }

    /// Why the last such command was refused, if it was.
    pub fn refusal(&self, key: &Key) -> Option<&str> {
        self.sent.get(key)?.refusal.as_deref()
    }

    /// Says whether the Event went out.
    pub fn raise(&mut self, event: Event, now: Timestamp) -> bool {
        let key = (event.subject.clone(), event.reason);
        let is_repeat = |(at, messages): &(Timestamp, Vec<String>)| {
            now < after(*at, REPEAT_EVENTS_AFTER) && messages.contains(&event.message)
        };
        let goes_out = self.events.len() < EVENTS_PER_STEP && !self.raised.get(&key).is_some_and(is_repeat);
        if goes_out {
            let (at, messages) = self.raised.entry(key).or_default();
            if std::mem::replace(at, now) != now {
                messages.clear();
            }
            messages.push(event.message.clone());
            self.events.push(event);
        }
        goes_out
    }

    pub fn forget_old(&mut self, now: Timestamp) {
        self.sent.retain(|_, sent| sent.quiet_until.is_none_or(|until| now < after(until, LONGEST_BACKOFF)));
        self.raised.retain(|_, (at, _)| now < after(*at, REPEAT_EVENTS_AFTER));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_that_hold_together_are_raised_once_and_one_that_returns_is_raised_again() {
        let (mut outbox, mut now) = (Outbox::default(), Timestamp::UNIX_EPOCH);
        let raised = ["ab", "ab", "c", "a"].map(|letters| {
            now += SignedDuration::from_secs(1);
            for letter in letters.chars() {
                outbox.raise(Event::normal(Subject::Policy("p".into()), "Audit", letter.into()), now);
            }
            String::from_iter(outbox.events.drain(..).map(|it| it.message))
        });
        assert_eq!(raised, ["ab", "", "c", "a"]);
    }
}
