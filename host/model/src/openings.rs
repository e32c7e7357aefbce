//! When pods may be disturbed in the coming days.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;

/// One policy's answers about some pods, asked ahead of time. It guides planning, and never permits an eviction.
pub struct Forecast {
    /// `None` if the policy has failed, or has yet to answer.
    pub openings: Option<Arc<Openings>>,
    /// Indices into the question's pods.
    pub pods: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Openings {
    /// In order, and apart.
    pub spans: Vec<Range<Timestamp>>,
    /// Nothing is known from then on.
    pub known_until: Timestamp,
}

impl Openings {
    pub fn always() -> Self {
        Self { spans: std::iter::once(Timestamp::MIN..Timestamp::MAX).collect(), known_until: Timestamp::MAX }
    }

    /// The times at which both are open.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        let overlaps = |own: &Range<Timestamp>| {
            let Range { start, end } = *own;
            other.spans.iter().map(move |it| start.max(it.start)..end.min(it.end))
        };
        Self {
            spans: self.spans.iter().flat_map(overlaps).filter(|span| !span.is_empty()).collect(),
            known_until: self.known_until.min(other.known_until),
        }
    }

    /// What is left of the spans from `moment` on.
    pub fn since(&self, moment: Timestamp) -> impl Iterator<Item = Range<Timestamp>> + Clone + '_ {
        self.spans.iter().filter(move |span| span.end > moment).map(move |span| span.start.max(moment)..span.end)
    }
}
