//! Enhanced stereochemistry: centres whose configuration is known only relative to each other.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;

use super::Centre;

/// What the mark of a tetrahedral centre or an axis says of the substance.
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
    /// The atoms of each group that is said. An axis is listed by its first end.
    pub(crate) fn stereo_groups(&self) -> BTreeMap<Group, Vec<u32>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let centres = self.centres.iter().map(|centre| (centre.group, centre.atom));
        let axes = self.planes.iter().map(|plane| (plane.group, plane.ends[0]));
        for (group, atom) in centres.chain(axes).filter(|&(group, _)| group != Group::Unsaid) {
            groups.entry(group).or_default().push(atom);
        }
        groups
    }

    /// Whether it has a centre or an axis with a known configuration.
    pub fn has_centres(&self) -> bool {
        !self.centres.is_empty() || self.axes().next().is_some()
    }

    /// Inverts the centres and axes of a group.
    pub(crate) fn mirror(&mut self, group: Group) {
        self.centres.iter_mut().filter(|centre| centre.group == group).for_each(|it| *it = it.inverted());
        self.planes.iter_mut().filter(|plane| plane.group == group).for_each(|plane| plane.cis ^= true);
    }

    pub(crate) fn rename_groups(&mut self, name: impl Fn(Group) -> Group) {
        let centres = self.centres.iter_mut().map(|centre| &mut centre.group);
        centres
            .chain(self.planes.iter_mut().map(|plane| &mut plane.group))
            .for_each(|group| *group = name(*group));
    }

    /// Numbers the groups by their first marks, and makes each of those `@` or anticlockwise. The substance stays
    /// the same. The planes must be [sorted](Self::sorted_planes).
    pub(crate) fn normalize_groups(&mut self) {
        self.centres.sort_unstable_by_key(|centre| centre.atom);
        let is_clockwise = |it: &Centre| it.mark(self.ligands(it.atom)).is_some_and(|mark| mark.number > 0);
        let centres =
            self.centres.iter().filter(|it| it.group.is_relative()).map(|it| (it.group, is_clockwise(it)));
        let axes = self.planes.iter().filter(|it| it.group.is_relative()).map(|it| (it.group, it.cis));
        let (mut names, mut ands, mut ors) = (BTreeMap::new(), 0, 0);
        for (group, is_clockwise) in centres.chain(axes).collect::<Vec<_>>() {
            let Entry::Vacant(name) = names.entry(group) else { continue };
            if let Group::And(_) = group {
                ands += 1;
                name.insert(Group::And(ands));
            } else {
                ors += 1;
                name.insert(Group::Or(ors));
            }
            if is_clockwise {
                self.mirror(group);
            }
        }
        self.rename_groups(|group| names.get(&group).copied().unwrap_or_default());
    }
}
