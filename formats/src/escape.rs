//! Text made safe to write into XML.

use std::fmt::{self, Display};

/// Whether XML has no way to write a character.
pub(crate) fn is_forbidden(letter: char) -> bool {
    matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

/// Displays text so that it stays text, in an element or in an attribute.
pub(crate) struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_special =
            |letter| matches!(letter, '<' | '>' | '&' | '"' | '\t' | '\n' | '\r') || is_forbidden(letter);
        for piece in self.0.split_inclusive(is_special) {
            let Some(last) = piece.chars().next_back().filter(|&last| is_special(last)) else {
                return f.write_str(piece);
            };
            f.write_str(&piece[..piece.len() - last.len_utf8()])?;
            match last {
                '<' => f.write_str("&lt;")?,
                '>' => f.write_str("&gt;")?,
                '&' => f.write_str("&amp;")?,
                _ if is_forbidden(last) => f.write_str("\u{fffd}")?,
                _ => write!(f, "&#{};", u32::from(last))?,
            }
        }
        Ok(())
    }
}
