//! Sets of nodes or edges: in a register for small graphs, and on the heap for others.

use fixedbitset::FixedBitSet;

pub(super) trait Bits: Clone + PartialEq {
    /// An empty set with room for so many members.
    fn empty(room: usize) -> Self;
    fn insert(&mut self, member: usize);
    fn remove(&mut self, member: usize);
    fn contains(&self, member: usize) -> bool;
    fn count(&self) -> usize;
    fn is_empty(&self) -> bool;
    fn first(&self) -> Option<usize>;
    fn and(&self, other: &Self) -> Self;
    fn without(&self, other: &Self) -> Self;
    fn add_all(&mut self, other: &Self);

    #[inline(always)]
    fn pop(&mut self) -> Option<usize> {
        let first = self.first()?;
        self.remove(first);
        Some(first)
    }

    #[inline(always)]
    fn members(&self) -> impl Iterator<Item = usize> + use<Self> {
        let mut left = self.clone();
        std::iter::from_fn(move || left.pop())
    }

    fn of(room: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self::empty(room);
        members.into_iter().for_each(|member| set.insert(member));
        set
    }
}

macro_rules! word {
    ($word:ty) => {
        impl Bits for $word {
            #[inline(always)]
            fn empty(_: usize) -> Self {
                0
            }
            #[inline(always)]
            fn insert(&mut self, member: usize) {
                *self |= 1 << member;
            }
            #[inline(always)]
            fn remove(&mut self, member: usize) {
                *self &= !(1 << member);
            }
            #[inline(always)]
            fn contains(&self, member: usize) -> bool {
                self >> member & 1 == 1
            }
            #[inline(always)]
            fn count(&self) -> usize {
                self.count_ones() as usize
            }
            #[inline(always)]
            fn is_empty(&self) -> bool {
                *self == 0
            }
            #[inline(always)]
            fn first(&self) -> Option<usize> {
                (*self != 0).then(|| self.trailing_zeros() as usize)
            }
            #[inline(always)]
            fn and(&self, other: &Self) -> Self {
                self & other
            }
            #[inline(always)]
            fn without(&self, other: &Self) -> Self {
                self & !other
            }
            #[inline(always)]
            fn add_all(&mut self, other: &Self) {
                *self |= other;
            }
            #[inline(always)]
            fn pop(&mut self) -> Option<usize> {
                let first = self.first()?;
                *self &= *self - 1;
                Some(first)
            }
        }
    };
}

word!(u64);
word!(u128);

impl Bits for FixedBitSet {
    fn empty(room: usize) -> Self {
        Self::with_capacity(room)
    }
    fn insert(&mut self, member: usize) {
        self.insert(member);
    }
    fn remove(&mut self, member: usize) {
        self.remove(member);
    }
    fn contains(&self, member: usize) -> bool {
        self.contains(member)
    }
    fn count(&self) -> usize {
        self.count_ones(..)
    }
    fn is_empty(&self) -> bool {
        self.is_clear()
    }
    fn first(&self) -> Option<usize> {
        self.minimum()
    }
    fn and(&self, other: &Self) -> Self {
        self & other
    }
    fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.difference_with(other);
        rest
    }
    fn add_all(&mut self, other: &Self) {
        self.union_with(other);
    }
}
