//! The place in a statement that an error points to.

/// A range of bytes in a script.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// The text that it covers.
    pub fn of(self, script: &str) -> &str {
        &script[self.start..self.end]
    }

    /// From the start of this to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// Spans never tell two trees apart: an expression equals the same one written elsewhere.
impl PartialEq for Span {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
