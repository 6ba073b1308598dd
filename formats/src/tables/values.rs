//! JSON values as properties, and properties as numbers and names.

use hassedb_graph::{Number, Property};
use serde_json::{Map, Value};

/// The inverse of [`Property::to_json`]. Numbers with a float among them make a vector, and an object
/// stays JSON text.
pub(crate) fn property(value: Value) -> Property {
    match value {
        Value::Null => Property::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) if number.is_f64() => number.as_f64().into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.to_string().into(), Property::Int),
        Value::String(text) if is_non_finite(&text) => text.parse::<f64>().ok().into(),
        Value::String(text) => text.into(),
        Value::Array(items) => list(items.into_iter().map(property).collect()),
        Value::Object(_) => value.to_string().into(),
    }
}

/// Whether a JSON string stands for a float.
fn is_non_finite(text: &str) -> bool {
    matches!(text, "inf" | "-inf" | "nan")
}

pub(crate) const NON_FINITE_TEXT: &str = "the texts `inf`, `-inf` and `nan` will read back as floats";

/// Whether a value holds text that JSON does not tell from a float.
pub(crate) fn has_non_finite_text(value: &Property) -> bool {
    match value {
        Property::Text(text) => is_non_finite(text),
        Property::List(items) => items.iter().any(has_non_finite_text),
        _ => false,
    }
}

pub(crate) fn list(items: Vec<Property>) -> Property {
    let has_float = items.iter().any(|item| matches!(item, Property::Float(_)));
    let list = items.into();
    has_float.then(|| numbers(&list)).flatten().map_or(list, Property::from)
}

/// A value that serves as a name or a label.
pub(crate) fn text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        // To JavaScript and to Python, the node 2.0 is the node 2.
        Value::Number(number) => {
            let written = number.to_string();
            written.strip_suffix(".0").unwrap_or(&written).to_owned()
        }
        _ => value.to_string(),
    }
}

/// A dictionary of numbers, flags, lists and plain strings, as Python prints it.
pub(crate) fn python_dictionary(text: &str) -> Option<Map<String, Value>> {
    let translate = |(position, piece): (usize, &str)| match position % 2 {
        0 => piece.replace("True", "true").replace("False", "false").replace("None", "null"),
        _ => Value::from(piece).to_string(),
    };
    let translated = || text.split('\'').enumerate().map(translate).collect::<String>();
    let is_plain = !text.contains(['"', '\\']);
    serde_json::from_str(text).ok().or_else(|| serde_json::from_str(&is_plain.then(translated)?).ok())
}

/// The items of a vector, or of a list that holds only numbers.
pub(crate) fn numbers(value: &Property) -> Option<Vec<f64>> {
    match value {
        Property::Vector(items) => Some(items.to_vec()),
        Property::List(items) => items.iter().map(exact_float).collect(),
        _ => None,
    }
}

pub(crate) fn exact_float(value: &Property) -> Option<f64> {
    match *value {
        Property::Float(number) => Some(number),
        Property::Int(number) if number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Some(number as f64),
        _ => None,
    }
}

/// A typed value that serves as a name or a key. A data frame makes floats of integers once one is missing.
pub(crate) fn name(value: &Property) -> String {
    match (value, value.number()) {
        (Property::Float(_), Some(Number::Int(whole))) => whole.to_string(),
        _ => value.to_string(),
    }
}
