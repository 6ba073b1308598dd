//! Enhanced stereochemistry: centres whose configuration is known only relative to each other.

use std::collections::BTreeMap;
use std::fmt;

/// What the mark of a tetrahedral centre says of the substance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group {
    /// The centre is as marked.
    #[default]
    Unsaid,
    /// The same, and the file said so.
    Absolute,
    /// A mixture: the centres with this number are as marked, and also all inverted.
    And(u32),
    /// One isomer: they are either as marked, or all inverted.
    Or(u32),
}

impl Group {
    /// The inverse of `Display`.
    pub fn named(name: &str) -> Option<Self> {
        let number = |prefix| name.strip_prefix(prefix)?.parse().ok();
        let absolute = (name == "abs").then_some(Self::Absolute);
        absolute.or(number("and").map(Self::And)).or(number("or").map(Self::Or))
    }

    pub fn is_relative(self) -> bool {
        matches!(self, Self::And(_) | Self::Or(_))
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsaid | Self::Absolute => f.write_str("abs"),
            Self::And(number) => write!(f, "and{number}"),
            Self::Or(number) => write!(f, "or{number}"),
        }
    }
}

impl crate::Molecule {
    /// The atoms of each group that is said.
    pub(crate) fn stereo_groups(&self) -> BTreeMap<Group, Vec<u32>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for centre in self.centres.iter().filter(|centre| centre.group != Group::Unsaid) {
            groups.entry(centre.group).or_default().push(centre.atom);
        }
        groups
    }

    /// Whether it has a centre with a known configuration.
    pub fn has_centres(&self) -> bool {
        !self.centres.is_empty()
    }

    /// Inverts the centres of a group.
    pub(crate) fn mirror(&mut self, group: Group) {
        self.centres.iter_mut().filter(|centre| centre.group == group).for_each(|it| *it = it.inverted());
    }

    /// Numbers the groups by their lowest atoms, and marks each of those `@`. The substance stays the same.
    pub(crate) fn normalize_groups(&mut self) {
        self.centres.sort_unstable_by_key(|centre| centre.atom);
        let (mut renamed, mut ands, mut ors) = (BTreeMap::new(), 1.., 1..);
        for position in 0..self.centres.len() {
            let centre = self.centres[position];
            if !centre.group.is_relative() || renamed.contains_key(&centre.group) {
                continue;
            }
            let name = match centre.group {
                Group::And(_) => ands.next().map(Group::And),
                _ => ors.next().map(Group::Or),
            };
            renamed.insert(centre.group, name.unwrap_or_default());
            if centre.mark(self.ligands(centre.atom)).is_some_and(|mark| mark.number > 0) {
                self.mirror(centre.group);
            }
        }
        for centre in &mut self.centres {
            centre.group = renamed.get(&centre.group).copied().unwrap_or_default();
        }
    }
}
