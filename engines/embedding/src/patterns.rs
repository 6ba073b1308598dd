//! Anonymous walks: each node of a walk is replaced by the rank of its first visit (Ivanov and Burnaev, 2018).

/// The most edges in an anonymous walk.
pub const MAX_LENGTH: usize = 10;

/// The anonymous walks of one length, numbered in lexicographic order.
#[derive(Clone, Debug)]
pub struct Patterns {
    length: usize,
    lazy: bool,
    /// By the steps that are left and the nodes seen so far, the ways in which a pattern can end.
    endings: [[u32; MAX_LENGTH + 3]; MAX_LENGTH + 1],
}

/// The beginning of a walk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prefix {
    /// The number of the first pattern that begins so.
    pub number: usize,
    pub steps_left: usize,
    /// The distinct nodes so far.
    pub seen: usize,
    /// The rank of the node that it stands on.
    pub at: usize,
}

impl Patterns {
    /// Those of `length` edges, up to [`MAX_LENGTH`]. A `lazy` walk stays where it is half of the time.
    pub fn new(length: usize, lazy: bool) -> Self {
        let mut endings = [[1; MAX_LENGTH + 3]; MAX_LENGTH + 1];
        for left in 1..=length {
            for seen in 1..=length + 1 - left {
                let revisits = (seen - usize::from(!lazy)) as u32;
                endings[left][seen] = revisits * endings[left - 1][seen] + endings[left - 1][seen + 1];
            }
        }
        Self { length, lazy, endings }
    }

    /// How many there are: a Bell number.
    pub fn count(&self) -> usize {
        self.endings[self.length][1] as usize
    }

    pub(crate) fn is_lazy(&self) -> bool {
        self.lazy
    }

    pub(crate) fn start(&self) -> Prefix {
        Prefix { number: 0, steps_left: self.length, seen: 1, at: 0 }
    }

    /// After a step to the node of a rank, which for a new node is `prefix.seen`.
    #[inline]
    pub(crate) fn after(&self, prefix: Prefix, rank: usize) -> Prefix {
        let steps_left = prefix.steps_left - 1;
        let earlier = rank - usize::from(!self.lazy && rank > prefix.at);
        let number = prefix.number + earlier * self.endings[steps_left][prefix.seen] as usize;
        Prefix { number, steps_left, seen: prefix.seen.max(rank + 1), at: rank }
    }

    /// The pattern with a number.
    pub fn pattern(&self, number: usize) -> Vec<u32> {
        let mut prefix = self.start();
        let mut ranks = vec![0];
        while prefix.steps_left > 0 {
            let steps = (0..=prefix.seen).filter(|&rank| self.lazy || rank != prefix.at);
            let reached = steps.map(|rank| self.after(prefix, rank)).take_while(|next| next.number <= number);
            prefix = reached.last().expect("the first step keeps the number");
            ranks.push(prefix.at as u32);
        }
        ranks
    }
}
