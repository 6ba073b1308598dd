//! A place in a SMILES or SMARTS, and the tokens that the two share.

use std::fmt::Display;

use crate::error::{Result, invalid};
use crate::stereo::{Mark, Shape};
use crate::{Element, Error};

pub(crate) struct Cursor<'a> {
    text: &'a str,
    pub position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    /// Passes over `token`, if it is next.
    #[inline]
    pub fn take(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        self.position += if found { token.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(format_args!("`{token}`"))) }
    }

    #[cold]
    pub fn error_at(&self, position: usize, cause: impl Display) -> Error {
        invalid(format!("at character {}, {cause}", position + 1))
    }

    #[cold]
    pub fn unexpected(&self, wanted: impl Display) -> Error {
        let found = match self.text[self.position..].chars().next() {
            Some(letter) => format!("`{}`", letter.escape_debug()).replace("\\\\", "\\"),
            None => "the end".to_owned(),
        };
        self.error_at(self.position, format_args!("expected {wanted}, but found {found}"))
    }

    pub fn fails_unless_done(&self) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.unexpected("an atom, a bond or the end")))
    }

    /// A run of digits, if one is next.
    pub fn number<T: std::str::FromStr>(&mut self) -> Result<Option<T>> {
        let start = self.position;
        self.position += self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits = Some(&self.text[start..self.position]).filter(|digits| !digits.is_empty());
        digits
            .map(|digits| digits.parse().map_err(|_| self.error_at(start, "the number is too large")))
            .transpose()
    }

    /// An element, and whether it is in small letters. Outside brackets only the organic ones can stand.
    #[inline]
    pub fn element(&mut self, in_brackets: bool) -> Option<(Element, bool)> {
        let (element, length) = match *self.rest() {
            [b'C', b'l', ..] | [b'B', b'r', ..] => (Element::of(&self.rest()[..2]), 2),
            [first, second @ b'a'..=b'z', ..]
                if in_brackets
                    && let Some(element) = Element::of(&[first.to_ascii_uppercase(), second])
                    && (first.is_ascii_uppercase() || element.has_aromatic_form()) =>
            {
                (Some(element), 2)
            }
            [first, ..] => (Element::of(&[first.to_ascii_uppercase()]), 1),
            [] => return None,
        };
        let small = self.rest()[0].is_ascii_lowercase();
        let element =
            element.filter(|it| (in_brackets || it.is_organic()) && (!small || it.has_aromatic_form()))?;
        self.position += length;
        Some((element, small))
    }

    /// `+`, `--`, `+2` and so on, if one is next.
    pub fn charge(&mut self) -> Result<Option<i8>> {
        let Some((sign, unit)) = [("+", 1), ("-", -1)].into_iter().find(|(sign, _)| self.take(sign)) else {
            return Ok(None);
        };
        let mut size = 1;
        while size < i8::MAX && self.take(sign) {
            size += 1;
        }
        Ok(Some(unit * if size == 1 { self.number()?.unwrap_or(1) } else { size }))
    }

    /// A mark of chirality, if one is next. That of an allene is passed over, as RDKit does.
    pub fn mark(&mut self) -> Result<Option<Mark>> {
        let start = self.position;
        if !self.take("@") {
            return Ok(None);
        }
        let Some(code) = ["TH", "AL", "SP", "TB", "OH"].into_iter().find(|code| self.take(code)) else {
            return Ok(Some(Mark { shape: Shape::Tetrahedron, number: self.take("@").into() }));
        };
        match self.number()? {
            Some(number) if code != "AL" => {
                let unknown = || self.error_at(start, format_args!("there is no mark @{code}{number}"));
                Mark::new(code.as_bytes(), number).ok_or_else(unknown).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// `/` or `\`, if one is next: whether the bond rises. A doubled backslash is a common slip.
    #[inline]
    pub fn slope(&mut self) -> Option<bool> {
        if self.take("/") { Some(true) } else { (self.take("\\\\") || self.take("\\")).then_some(false) }
    }
}
