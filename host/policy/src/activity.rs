//! What a policy has lately logged, answered and failed at, for its team to read.

use std::collections::VecDeque;

use jiff::Timestamp;

const KEPT_LOGS: usize = 20;
const KEPT_OTHERS: usize = 10;

/// Each list has the oldest first.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub logs: VecDeque<Note>,
    pub answers: VecDeque<Note>,
    pub failures: VecDeque<Note>,
}

#[derive(Clone, Debug)]
pub struct Note {
    /// When it first said so. A policy is asked the same again and again, and that is no news.
    pub at: Timestamp,
    /// For an answer: the hook and the workload. A later answer about them takes its place.
    about: Option<String>,
    pub text: String,
}

impl Activity {
    pub(crate) fn log(&mut self, text: String) {
        add(&mut self.logs, None, text, KEPT_LOGS);
    }

    pub(crate) fn answer(&mut self, about: String, answer: &str) {
        let text = format!("{about}: {answer}");
        add(&mut self.answers, Some(about), text, KEPT_OTHERS);
    }

    pub(crate) fn fail(&mut self, text: String) {
        add(&mut self.failures, None, text, KEPT_OTHERS);
    }
}

fn add(notes: &mut VecDeque<Note>, about: Option<String>, text: String, most: usize) {
    if notes.iter().all(|it| it.text != text) {
        notes.retain(|it| about.is_none() || it.about != about);
        notes.push_back(Note { at: Timestamp::now(), about, text });
        notes.drain(..notes.len().saturating_sub(most));
    }
}
