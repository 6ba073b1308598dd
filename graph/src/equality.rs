//! When two values are equal: 1 equals 1.0, and text equals a number only if it is that number's shortest spelling.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use crate::Property;

/// A number in the one form that all numbers equal to it share.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// A whole number that 64 bits hold.
    Int(i64),
    /// Any other.
    Float(f64),
}

impl From<f64> for Number {
    #[inline]
    fn from(float: f64) -> Self {
        const PAST_INTEGERS: f64 = i64::MAX as f64;
        let whole = float as i64;
        if whole as f64 == float && float < PAST_INTEGERS { Self::Int(whole) } else { Self::Float(float) }
    }
}

impl Number {
    /// The finite number whose shortest spelling is this text: `7` and `1.5` are such, but not `007` or `7.0`.
    #[inline]
    pub fn spelt(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if !digits.starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        if let Ok(whole) = text.parse() {
            return (text == "0" || !digits.starts_with('0')).then_some(Self::Int(whole));
        }
        match text.parse::<f64>().ok()?.into() {
            Self::Float(float) if format!("{float:?}") == text => Some(Self::Float(float)),
            _ => None,
        }
    }
}

/// Exact, though an `f64` cannot hold every `i64`. NaN equals itself, and comes last.
impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(&b),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())),
            (Self::Int(whole), Self::Float(float)) => {
                let rounded = (whole as f64).partial_cmp(&float).unwrap_or(Ordering::Less);
                rounded.then_with(|| i128::from(whole).cmp(&(float as i128)))
            }
            (Self::Float(_), Self::Int(_)) => other.cmp(self).reverse(),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Self::Int(whole) => whole.hash(state),
            Self::Float(float) if float.is_nan() => {}
            Self::Float(float) => float.to_bits().hash(state),
        }
    }
}

impl Property {
    /// The number that this equals, if any.
    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Int(whole) => Some(Number::Int(*whole)),
            Self::Float(float) => Some((*float).into()),
            Self::Text(text) => Number::spelt(text),
            _ => None,
        }
    }

    /// Whether the two are equal. Null equals null.
    #[inline]
    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            _ => self.order(other).is_eq(),
        }
    }

    /// Hashes it so that [equal](Self::equals) values have equal hashes.
    #[inline]
    pub fn hash_value(&self, state: &mut impl Hasher) {
        match (self.number(), self) {
            (Some(number), _) => number.hash(state),
            (None, Self::Text(text)) => text.hash(state),
            (None, Self::Bool(truth)) => truth.hash(state),
            (None, list) => list.items().iter().for_each(|item| item.hash_value(state)),
        }
    }

    /// An order in which exactly the equal values tie.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self.number(), other.number()) {
            (None, None) => {}
            (number, other_number) => return number.cmp(&other_number),
        }
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ if self.rank() == other.rank() => {
                let (a, b) = (self.items(), other.items());
                let mut orders = a.iter().zip(&b).map(|(a, b)| a.order(b));
                orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Int(_) | Self::Float(_) => 2,
            Self::Text(_) => 3,
            Self::List(_) | Self::Vector(_) | Self::Fingerprint(_) => 4,
        }
    }

    fn items(&self) -> Vec<Self> {
        match self {
            Self::List(items) => items.to_vec(),
            Self::Vector(items) => items.iter().map(|&item| Self::Float(item)).collect(),
            Self::Fingerprint(fingerprint) => fingerprint.to_list().items(),
            _ => Vec::new(),
        }
    }
}

/// A property as the key of a hash table, under this equality.
#[derive(Clone, Debug)]
pub struct Key(pub Property);

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.equals(&other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash_value(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_one_spelling() {
        for (text, number) in
            [("7", 7.0), ("0", 0.0), ("-12", -12.0), ("1.1", 1.1), ("-0.5", -0.5), ("1e300", 1e300)]
        {
            assert_eq!(Number::spelt(text), Some(number.into()), "{text}");
        }
        for text in ["007", "7.0", "1.10", "+7", " 7", "-0", "1e3", ".5", "nan", "inf", "1e999", "", "-"] {
            assert_eq!(Number::spelt(text), None, "{text}");
        }
    }

    #[test]
    fn large_integers_are_not_rounded() {
        let float = Number::from(2_f64.powi(53));
        assert_eq!(Number::Int(1 << 53), float);
        assert!(Number::Int((1 << 53) + 1) > float);
        assert!(Number::Int(i64::MAX) < Number::from(2_f64.powi(63)));
        assert!(Number::Int(i64::MAX) < Number::from(f64::NAN));
    }
}
