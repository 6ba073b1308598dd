//! Conditions on a node that hold patterns of their own.

use foldhash::HashMap;
use hassedb_graph::{Formula, LabelId, Monitor, NodeId};

use crate::alphabet::LabelSet;
use crate::{Alphabet, Conditions, Error, Host, MatchContext, Matcher, Scratch, Semantics};

/// A [`Formula`], planned.
#[derive(Debug)]
pub(crate) enum PlannedFormula {
    Label(LabelSet),
    Rooted(Box<Matcher>),
    Not(Box<PlannedFormula>),
    All(Vec<PlannedFormula>),
    Any(Vec<PlannedFormula>),
}

/// Whether each rooted matcher, by its address, has an embedding at a node of the host at hand.
pub(crate) type FormulaCache = HashMap<(usize, NodeId), bool>;

struct Root(NodeId);

impl Conditions for Root {
    fn anchor(&mut self, _: usize) -> Option<NodeId> {
        Some(self.0)
    }
}

impl PlannedFormula {
    pub fn new(formula: &Formula, alphabet: &Alphabet) -> Result<Self, Error> {
        let all =
            |parts: &[Formula]| parts.iter().map(|part| Self::new(part, alphabet)).collect::<Result<_, _>>();
        Ok(match formula {
            Formula::Label(test) => Self::Label(alphabet.nodes.resolve(test)),
            Formula::Not(part) => Self::Not(Self::new(part, alphabet)?.into()),
            Formula::All(parts) => Self::All(all(parts)?),
            Formula::Any(parts) => Self::Any(all(parts)?),
            Formula::Rooted(pattern) => {
                let mut pattern = pattern.clone();
                pattern.nodes.iter_mut().take(1).for_each(|root| root.anchored = true);
                Self::Rooted(Matcher::for_packed(&pattern, Semantics::default(), alphabet)?.into())
            }
        })
    }

    /// Whether it holds of a node with a label. `rooted` searches from that node.
    pub fn holds<E>(
        &self,
        label: LabelId,
        rooted: &mut impl FnMut(&Matcher) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let (parts, decisive) = match self {
            Self::Label(accepts) => return Ok(accepts.holds(label)),
            Self::Rooted(matcher) => return rooted(matcher),
            Self::Not(part) => return Ok(!part.holds(label, rooted)?),
            Self::All(parts) => (parts, false),
            Self::Any(parts) => (parts, true),
        };
        for part in parts {
            if part.holds(label, rooted)? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }

    /// Whether it holds of a node of any host. Searches at every depth share their cache, so that each
    /// is made once.
    pub fn holds_in(
        &self,
        host: Host<'_>,
        node: NodeId,
        formula_cache: &mut FormulaCache,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<bool, Error> {
        self.holds(host.view().node_labels()[node.index()], &mut |matcher| {
            let key = (std::ptr::from_ref(matcher).addr(), node);
            if let Some(&found) = formula_cache.get(&key) {
                return Ok(found);
            }
            scratch.0.shared_formula_cache = Some(std::mem::take(formula_cache));
            let found =
                matcher.contains(host, &mut MatchContext { scratch, conditions: &mut Root(node), monitor });
            *formula_cache = scratch.0.shared_formula_cache.take().unwrap_or_default();
            let found = found?;
            formula_cache.insert(key, found);
            Ok(found)
        })
    }
}
