//! Reads the numbers and words of a page.

use hassedb_graph::varint;
pub(crate) use hassedb_graph::varint::put;

use crate::Error;

/// The bytes that are left to read.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let number = varint::take(&mut self.0).ok_or(Error::Damaged("a number does not end"))?;
        T::try_from(number).map_err(|_| Error::Damaged("a number is out of range"))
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
