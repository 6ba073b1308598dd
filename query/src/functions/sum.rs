//! Sums that lose nothing, so that neither the order of their terms nor threads change an answer.

use num_bigint::{BigInt, Sign};

use super::overflow;
use crate::{Result, Value};

/// Each limb stands for this many binary places, and has room left for 2^48 terms.
const LIMB_BITS: i32 = 16;

/// A number as an integer times a power of two.
#[derive(Clone, Copy)]
struct Term {
    mantissa: i64,
    exponent: i32,
}

impl Term {
    /// Otherwise the infinity or NaN that the value is.
    #[inline]
    fn of(value: &Value) -> Result<Result<Self, f64>> {
        let float: f64 = match *value {
            Value::Int(whole) => return Ok(Ok(Self { mantissa: whole, exponent: 0 })),
            Value::Bool(flag) => return Ok(Ok(Self { mantissa: flag.into(), exponent: 0 })),
            _ => value.get()?,
        };
        if !float.is_finite() {
            return Ok(Err(float));
        }
        let (biased, fraction) =
            ((float.to_bits() >> 52 & 0x7ff) as i32, (float.to_bits() & ((1 << 52) - 1)) as i64);
        let magnitude = if biased == 0 { fraction } else { fraction | 1 << 52 };
        Ok(Ok(Self {
            mantissa: if float < 0.0 { -magnitude } else { magnitude },
            exponent: biased.max(1) - 1075,
        }))
    }
}

/// A fixed-point number that is as wide as its terms need (Kulisch's long accumulator).
#[derive(Clone, Debug, Default)]
struct Accumulator {
    /// Limb `i` counts in units of two to the power `LIMB_BITS * (first + i)`.
    first: i32,
    limbs: Vec<i128>,
}

impl Accumulator {
    #[inline]
    fn add(&mut self, Term { mantissa, exponent }: Term) {
        self.add_limb(exponent.div_euclid(LIMB_BITS), i128::from(mantissa) << exponent.rem_euclid(LIMB_BITS));
    }

    #[inline]
    fn add_limb(&mut self, place: i32, amount: i128) {
        if amount == 0 {
            return;
        } else if self.limbs.is_empty() {
            self.first = place;
        } else if place < self.first {
            self.limbs.splice(..0, (place..self.first).map(|_| 0));
            self.first = place;
        }
        let position = (place - self.first) as usize;
        if position >= self.limbs.len() {
            self.limbs.resize(position + 1, 0);
        }
        self.limbs[position] += amount;
    }

    fn merge(&mut self, other: Self) {
        (other.first..).zip(other.limbs).for_each(|(place, amount)| self.add_limb(place, amount));
    }

    /// The number as an integer and a power of two.
    fn exact(&self) -> (BigInt, i32) {
        let integer = self.limbs.iter().rev().fold(BigInt::ZERO, |high, &limb| (high << LIMB_BITS) + limb);
        (integer, LIMB_BITS * self.first)
    }

    fn to_part(&self) -> Value {
        let halves = self.limbs.iter().flat_map(|&limb| [(limb >> 64) as i64, limb as i64]);
        [self.first.into()].into_iter().chain(halves).collect()
    }

    fn from_part(part: &Value) -> Result<Self> {
        let numbers: Vec<i64> = part.get()?;
        let (&first, halves) = numbers.split_first().ok_or_else(|| part.mismatch("a sum"))?;
        let limb = |&[high, low]: &[i64; 2]| i128::from(high) << 64 | i128::from(low.cast_unsigned());
        Ok(Self { first: first as i32, limbs: halves.as_chunks().0.iter().map(limb).collect() })
    }
}

/// The float nearest to an integer's leading bits, and the power of two that those stand for.
fn leading((integer, exponent): (BigInt, i32)) -> (f64, i32) {
    let dropped = integer.bits().saturating_sub(64);
    let high = (integer.magnitude() >> dropped).iter_u64_digits().next().unwrap_or(0);
    // The lowest bit tells whether any dropped one was set, which decides a tie.
    let is_inexact = integer.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let magnitude = (high | u64::from(is_inexact)) as f64;
    (if integer.sign() == Sign::Minus { -magnitude } else { magnitude }, exponent + dropped as i32)
}

/// `number` times two to the power `exponent`, in steps that do not overflow before the result does.
fn scaled(number: f64, exponent: i32) -> f64 {
    let third = exponent / 3;
    number * 2_f64.powi(third) * 2_f64.powi(third) * 2_f64.powi(exponent - 2 * third)
}

/// The sum of some numbers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sum {
    pub terms: u64,
    finite: Accumulator,
    /// The sum of the infinities and NaNs; `None` while every term has been an integer.
    unbounded: Option<f64>,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, value: &Value) -> Result<()> {
        match Term::of(value)? {
            Ok(term) => self.finite.add(term),
            Err(float) => *self.unbounded.get_or_insert(0.0) += float,
        }
        if let Value::Float(_) = value {
            self.unbounded.get_or_insert(0.0);
        }
        self.terms += 1;
        Ok(())
    }

    pub fn merge(&mut self, other: Self) {
        self.terms += other.terms;
        self.finite.merge(other.finite);
        if let Some(more) = other.unbounded {
            *self.unbounded.get_or_insert(0.0) += more;
        }
    }

    /// The sum as a value that loses nothing.
    pub fn to_part(&self) -> Value {
        [self.terms.into(), self.finite.to_part(), self.unbounded.into()].into_iter().collect::<Value>()
    }

    pub fn from_part(part: &Value) -> Result<Self> {
        let [terms, finite, unbounded] = &*part.items()? else { return Err(part.mismatch("a sum")) };
        Ok(Self { terms: terms.get()?, finite: Accumulator::from_part(finite)?, unbounded: unbounded.get()? })
    }

    /// An integer if every term was one, and otherwise the float nearest to the exact sum.
    pub fn total(&self) -> Result<Value> {
        if self.unbounded.is_some() {
            return Ok(self.divided_by(1.0).into());
        }
        // Integers all go to one limb.
        let total = self.finite.limbs.first().copied().unwrap_or(0);
        i64::try_from(total).map(Value::Int).map_err(|_| overflow())
    }

    pub fn mean(&self) -> f64 {
        self.divided_by(self.terms as f64)
    }

    fn divided_by(&self, divisor: f64) -> f64 {
        let (sum, exponent) = leading(self.finite.exact());
        self.unbounded.filter(|unbounded| !unbounded.is_finite()).unwrap_or(scaled(sum / divisor, exponent))
    }
}

/// The sum of some numbers and of their squares.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moments {
    sum: Sum,
    squares: Accumulator,
}

impl Moments {
    #[inline]
    pub fn add(&mut self, value: &Value) -> Result<()> {
        if let Ok(Term { mantissa, exponent }) = Term::of(value)? {
            // A square has up to 127 bits, so it is added in three pieces.
            let square = mantissa.unsigned_abs() as u128 * mantissa.unsigned_abs() as u128;
            for shift in [0, 48, 96] {
                let piece = (square >> shift) as i64 & ((1 << 48) - 1);
                self.squares.add(Term { mantissa: piece, exponent: 2 * exponent + shift });
            }
        }
        self.sum.add(value)
    }

    pub fn merge(&mut self, other: Self) {
        self.sum.merge(other.sum);
        self.squares.merge(other.squares);
    }

    pub fn to_part(&self) -> Value {
        vec![self.sum.to_part(), self.squares.to_part()].into()
    }

    pub fn from_part(part: &Value) -> Result<Self> {
        let [sum, squares] = &*part.items()? else { return Err(part.mismatch("two sums")) };
        Ok(Self { sum: Sum::from_part(sum)?, squares: Accumulator::from_part(squares)? })
    }

    /// The sample standard deviation. The difference of the two large sums is exact, so nothing cancels.
    pub fn deviation(&self) -> Option<f64> {
        let count = Some(self.sum.terms).filter(|&count| count > 1)?;
        if self.sum.unbounded.is_some_and(|unbounded| !unbounded.is_finite()) {
            return Some(f64::NAN);
        }
        let ((sum, of_sum), (squares, of_squares)) = (self.sum.finite.exact(), self.squares.exact());
        let lowest = of_squares.min(2 * of_sum);
        let spread = ((squares * count) << (of_squares - lowest)) - ((&sum * &sum) << (2 * of_sum - lowest));
        let (spread, exponent) = leading((spread, lowest));
        let variance = spread * f64::from(1 + exponent.rem_euclid(2)) / (count as f64 * (count - 1) as f64);
        Some(scaled(variance.sqrt(), exponent.div_euclid(2)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(values: &[f64]) -> Moments {
        let mut all = Moments::default();
        for part in values.chunks(2) {
            let mut own = Moments::default();
            part.iter().for_each(|&value| own.add(&value.into()).unwrap());
            all.merge(Moments::from_part(&own.to_part()).unwrap());
        }
        all
    }

    #[test]
    fn two_terms_add_as_the_processor_adds_them() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let first = random.u64(..);
            let [a, b] = [first, first ^ random.u64(..) >> 5 ^ random.u64(..2) << 63].map(f64::from_bits);
            assert_eq!(moments(&[a, b]).sum.total().unwrap(), Value::Float(a + b), "{a:e} + {b:e}");
        }
    }

    #[test]
    fn nothing_overflows_or_cancels_on_the_way() {
        assert_eq!(moments(&[f64::MAX, f64::MAX]).sum.mean(), f64::MAX);
        assert_eq!(
            moments(&[f64::MAX, f64::MAX, 0.5, -f64::MAX, -f64::MAX]).sum.total().unwrap(),
            0.5.into()
        );
        assert_eq!(moments(&[1e15 + 1.0, 1e15 + 2.0, 1e15 + 3.0]).deviation(), Some(1.0));
        for size in [1e300, 1e-300, 0.1] {
            let deviation = moments(&[-size, 0.0, size]).deviation().unwrap();
            assert!((deviation / size - 1.0).abs() < 1e-15, "{deviation:e}");
        }
    }
}
