//! Tells the type of a column from the text of its cells. A type is chosen only if every cell keeps its
//! meaning in it, so `007` and a 25-digit number stay text.

use hassedb_graph::Property;

use super::values::{self, exact_float, numbers};
use crate::error::shown;

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Int,
    Float,
    /// Floats written with a decimal comma.
    CommaFloat,
    IntList,
    Vector,
    List,
    Text,
}

use Kind::{Bool, CommaFloat, Float, Int, IntList, List, Text, Vector};

impl Kind {
    const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The value of a cell; one that is empty or marks a missing value is null.
    #[inline]
    pub fn parse(self, cell: &str) -> Property {
        match self {
            _ if cell.is_empty() => Property::Null,
            Bool => boolean(cell).into(),
            Int => cell.parse::<i64>().ok().into(),
            Float | CommaFloat => float(cell, self == CommaFloat).into(),
            IntList | List => array(cell).unwrap_or_default(),
            Vector => array(cell).as_ref().and_then(numbers).into(),
            Text => cell.into(),
        }
    }
}

/// What R, SQL and spreadsheets write for no value. In a column of text these are text.
pub(crate) fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "#n/a", "null", "none", "\\n"].iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

pub(crate) fn is_number(cell: &str) -> bool {
    float(cell, true).is_some() && cell.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether a cell is a number, but not a whole one.
pub(crate) fn is_fraction(cell: &str) -> bool {
    float(cell, true).is_some_and(|number| number.is_finite() && number.fract() != 0.0)
}

pub(crate) fn boolean(cell: &str) -> Option<bool> {
    [false, true].into_iter().find(|&flag| cell.eq_ignore_ascii_case(if flag { "true" } else { "false" }))
}

#[inline]
pub(crate) fn float(cell: &str, decimal_comma: bool) -> Option<f64> {
    match cell.parse() {
        Err(_) if decimal_comma && cell.contains(',') => cell.replace(',', ".").parse().ok(),
        parsed => parsed.ok(),
    }
}

fn array(cell: &str) -> Option<Property> {
    cell.starts_with('[').then(|| serde_json::from_str(cell).ok()).flatten().map(values::property)
}

/// The kinds other than text that a cell can be read as.
fn readings(cell: &str) -> u8 {
    let unsigned = cell.strip_prefix(['-', '+']).unwrap_or(cell);
    if let [b'0', b'0'..=b'9', ..] = unsigned.as_bytes() {
        return 0;
    }
    if !unsigned.is_empty() && unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        return match cell.parse().map(Property::Int) {
            Ok(number) if exact_float(&number).is_some() => Int.bit() | Float.bit() | CommaFloat.bit(),
            Ok(_) => Int.bit(),
            Err(_) => 0,
        };
    }
    match float(cell, true) {
        Some(number) if number.is_infinite() && is_number(cell) => 0,
        Some(_) if cell.contains(',') => CommaFloat.bit(),
        Some(_) if cell.contains('.') => Float.bit(),
        Some(_) => Float.bit() | CommaFloat.bit(),
        None if boolean(cell).is_some() => Bool.bit(),
        None => match array(cell) {
            Some(Property::Vector(_)) => Vector.bit() | List.bit(),
            Some(list) if numbers(&list).is_some() => IntList.bit() | Vector.bit() | List.bit(),
            Some(_) => List.bit(),
            None => 0,
        },
    }
}

/// Whether text would be taken for a value of another type.
pub(crate) fn looks_typed(text: &str) -> bool {
    readings(text) != 0
}

fn is_grouped(number: &str) -> bool {
    let (whole, fraction) = number.trim_start_matches('-').split_once('.').unwrap_or_default();
    fraction.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0"
}

/// What the cells of a column have shown so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inference {
    excluded: u8,
    typed_cells: u64,
    /// Cells such as `(0.3)` and `1,200.5` are text, but no words: they were probably meant as numbers.
    word_cells: u64,
    /// The first cell that only text can hold, the first mark of a missing value, the first decimal comma.
    text: Option<(u64, String)>,
    missing: Option<(u64, String)>,
    comma: Option<(u64, String)>,
    /// The first cell such as `2.000`, which is two thousand where the decimal mark is a comma.
    grouped: Option<(u64, String)>,
    has_decimal_point: bool,
}

impl Inference {
    #[inline]
    pub fn observe(&mut self, cell: &str, line: u64) {
        let example = || (line, shown(cell));
        match readings(cell) {
            _ if cell.is_empty() => {}
            0 if is_missing(cell) => drop(self.missing.get_or_insert_with(example)),
            0 => self.observe_text(cell, line),
            kinds => {
                self.excluded |= !kinds;
                self.typed_cells += 1;
                if kinds == CommaFloat.bit() {
                    self.comma.get_or_insert_with(example);
                } else if kinds == Float.bit() && !self.has_decimal_point {
                    self.has_decimal_point = !is_grouped(cell);
                    self.grouped.get_or_insert_with(example);
                }
            }
        }
    }

    /// Takes in a cell that is text, whatever it looks like.
    pub fn observe_text(&mut self, cell: &str, line: u64) {
        self.excluded = u8::MAX;
        self.word_cells += u64::from(cell.contains(char::is_alphabetic));
        self.text.get_or_insert_with(|| (line, shown(cell)));
    }

    pub fn kind(&self, decimal_comma: bool) -> Kind {
        let is_possible = |kind: &Kind| {
            self.typed_cells > 0 && self.excluded & kind.bit() == 0 && (decimal_comma || *kind != CommaFloat)
        };
        [Bool, Int, Float, CommaFloat, IntList, Vector, List].into_iter().find(is_possible).unwrap_or(Text)
    }

    /// What may surprise the user about the kind chosen for the column `name`, and the line that shows it.
    pub fn remark(self, decimal_comma: bool, name: &str) -> Option<(u64, String)> {
        let kind = self.kind(decimal_comma);
        if let Some((line, cell)) =
            self.grouped.filter(|_| kind == Float && decimal_comma && !self.has_decimal_point)
        {
            return Some((
                line,
                format!("{cell} in the column {name} is read with a decimal point, not as thousands"),
            ));
        }
        match (kind, self.text, self.comma, self.missing) {
            (Text, Some((line, cell)), ..) if self.typed_cells >= self.word_cells.max(1) => {
                Some((line, format!("the column {name} is read as text, because of {cell}")))
            }
            (Text, None, Some((line, cell)), _) => Some((
                line,
                format!(
                    "the column {name} is read as text; if {cell} has a decimal comma, add `decimal: ','`"
                ),
            )),
            (CommaFloat, _, Some((line, cell)), _) => Some((
                line,
                format!(
                    "{cell} in the column {name} is read with a decimal comma; if wrong, add `decimal: '.'`"
                ),
            )),
            (Text, ..) => None,
            (.., missing) => {
                missing.map(|(line, cell)| (line, format!("{cell} in the column {name} is read as null")))
            }
        }
    }
}

/// The value of a cell that has no column to go by.
pub(crate) fn lone_value(cell: &str) -> Property {
    let mut inference = Inference::default();
    inference.observe(cell, 0);
    inference.kind(false).parse(cell)
}
