//! Sums that do not depend on the order of their terms, so that threads never change an answer.

use super::overflow;
use crate::{Result, Value};

/// Integers add exactly. Floats are kept as Shewchuk's non-overlapping partial sums, which lose
/// nothing, and are rounded once at the end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sum {
    pub terms: u64,
    integers: i128,
    /// In rising magnitude; empty until a float is added.
    partials: Vec<f64>,
    /// The sum of the infinities and NaNs.
    unbounded: f64,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, term: &Value) -> Result<()> {
        match term {
            Value::Int(value) => self.integers += i128::from(*value),
            Value::Bool(flag) => self.integers += i128::from(*flag),
            _ => self.add_float(term.get()?),
        }
        self.terms += 1;
        Ok(())
    }

    fn add_float(&mut self, mut term: f64) {
        let mut kept = 0;
        for at in 0..self.partials.len() {
            let (high, low) = two_sum(term, self.partials[at]);
            term = high;
            if low != 0.0 && high.is_finite() {
                self.partials[kept] = low;
                kept += 1;
            }
        }
        self.partials.truncate(kept);
        if term.is_finite() {
            self.partials.push(term);
        } else {
            self.unbounded += term;
            self.partials = vec![0.0];
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.terms += other.terms;
        self.integers += other.integers;
        self.unbounded += other.unbounded;
        other.partials.into_iter().for_each(|partial| self.add_float(partial));
    }

    /// The sum as a value that loses nothing.
    pub fn into_part(self) -> Value {
        let [high, low] = [self.integers >> 64, self.integers].map(|half| half as i64);
        let floats = self.partials.iter().chain((!self.partials.is_empty()).then_some(&self.unbounded));
        let integers = [self.terms.cast_signed(), high, low].map(Value::Int);
        integers.into_iter().chain(floats.map(|&float| Value::Float(float))).collect()
    }

    pub fn from_part(part: &Value) -> Result<Self> {
        let [terms, high, low, floats @ ..] = &*part.items()? else { return Err(part.mismatch("a sum")) };
        let integers = i128::from(high.get::<i64>()?) << 64 | i128::from(low.get::<i64>()?.cast_unsigned());
        let mut partials = floats.iter().map(Value::get).collect::<Result<Vec<_>>>()?;
        Ok(Self { terms: terms.get()?, integers, unbounded: partials.pop().unwrap_or(0.0), partials })
    }

    /// An integer if every term was one.
    pub fn total(self) -> Result<Value> {
        if self.partials.is_empty() {
            return i64::try_from(self.integers).map(Value::Int).map_err(|_| overflow());
        }
        Ok(self.rounded().into())
    }

    /// The float nearest to the exact sum.
    pub fn rounded(mut self) -> f64 {
        let high = self.integers as f64;
        self.add_float(high);
        self.add_float((self.integers - high as i128) as f64);
        let (mut total, mut lost) = (0.0, 0.0);
        while lost == 0.0
            && let Some(partial) = self.partials.pop()
        {
            (total, lost) = two_sum(total, partial);
        }
        // What was lost may be exactly half a unit; the next partial then says which way the tie goes.
        let leaning = self.partials.last().is_some_and(|next| next.signum() == lost.signum());
        if leaning && (total + 2.0 * lost) - total == 2.0 * lost {
            total += 2.0 * lost;
        }
        total + self.unbounded
    }
}

/// The rounded sum, and what rounding lost.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    let high = large + small;
    (high, small - (high - large))
}
