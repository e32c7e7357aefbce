//! What the user is told about a conversion.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    /// Nothing to do: behaviour was kept, or the difference is by design.
    Note,
    /// Something to see to, which no plan depends on.
    Check,
    /// Something that was not carried over, and that can change a plan.
    Lost,
}

#[derive(Clone, Debug)]
pub struct Remark {
    /// The index of the object that it is about.
    pub source: usize,
    pub kind: RemarkKind,
    /// Empty when it is about the whole object.
    pub field: String,
    pub message: String,
}

#[derive(Default)]
pub(super) struct Remarks {
    pub source: usize,
    all: Vec<Remark>,
}

impl Remarks {
    /// Sets the object that the next remarks are about.
    pub fn about(&mut self, source: usize) -> &mut Self {
        self.source = source;
        self
    }

    pub fn note(&mut self, field: &str, message: impl Into<String>) {
        self.add(RemarkKind::Note, field, message.into());
    }

    pub fn check(&mut self, field: &str, message: impl Into<String>) {
        self.add(RemarkKind::Check, field, message.into());
    }

    pub fn lost(&mut self, field: &str, message: impl Into<String>) {
        self.add(RemarkKind::Lost, field, message.into());
    }

    fn add(&mut self, kind: RemarkKind, field: &str, message: String) {
        self.all.push(Remark { source: self.source, kind, field: field.into(), message });
    }

    pub fn finish(mut self) -> Vec<Remark> {
        self.all.sort_by_key(|remark| remark.source);
        self.all
    }
}
