//! Conditions on a node that hold patterns of their own.

use foldhash::HashMap;
use hassedb_graph::{Formula, LabelId, Monitor, NodeId};

use crate::alphabet::Accepts;
use crate::{Alphabet, Conditions, Error, Host, Matcher, Scratch, Search, Semantics};

/// A [`Formula`], planned.
#[derive(Debug)]
pub(crate) enum Test {
    Label(Accepts),
    Rooted(Box<Matcher>),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

/// Whether each rooted matcher, by its address, has an embedding at a node of the host at hand.
pub(crate) type Findings = HashMap<(usize, NodeId), bool>;

struct Root(NodeId);

impl Conditions for Root {
    fn anchor(&mut self, _: usize) -> Option<NodeId> {
        Some(self.0)
    }
}

impl Test {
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

    /// Whether it holds of a node of any host. Searches at every depth share their findings, so that each
    /// is made once.
    pub fn holds_in(
        &self,
        host: Host<'_>,
        node: NodeId,
        findings: &mut Findings,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<bool, Error> {
        self.holds(host.view().node_labels()[node.index()], &mut |matcher| {
            let key = (std::ptr::from_ref(matcher).addr(), node);
            if let Some(&found) = findings.get(&key) {
                return Ok(found);
            }
            scratch.0.lent_findings = Some(std::mem::take(findings));
            let found = matcher.contains(host, &mut Search { scratch, conditions: &mut Root(node), monitor });
            *findings = scratch.0.lent_findings.take().unwrap_or_default();
            found.inspect(|&found| _ = findings.insert(key, found))
        })
    }
}
