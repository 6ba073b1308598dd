//! Numbers of seven bits a byte, lowest first.

use crate::Error;

#[inline]
pub(super) fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The bytes that are left to read.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.take(1)?[0];
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(number).map_err(|_| Error::Damaged("a number is out of range"));
            }
        }
        Err(Error::Damaged("a number does not end"))
    }

    /// Words of eight bytes, lowest first.
    pub fn words(&mut self, count: usize) -> Result<Vec<u64>, Error> {
        Ok(self.take(8 * count)?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        match self.0.split_off(..length) {
            Some(bytes) => Ok(bytes),
            None => Err(Error::Damaged("a page ends early")),
        }
    }
}
