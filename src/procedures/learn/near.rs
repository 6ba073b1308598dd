//! What NeuroMatch says of containment. It can be wrong, so every row is marked `approximate`.

use hassedb_learning::{Matrix, NeuroMatch, Vote, violation};

use super::order::{Anchored, neuromatch};
use crate::procedures::Emit;
use crate::{Arguments, Procedure, Result, Signature, Value};

pub(super) const APPROXIMATE: Value = Value::Bool(true);

fn of_pair(name: &str, help: &str) -> Signature {
    Signature::new(name, help).required("query").required("target").model()
}

/// The query and the target, each with the vectors of its anchors, unless one is null.
fn embed_pair(model: &NeuroMatch, arguments: &Arguments<'_>) -> Result<Option<[(Anchored, Matrix); 2]>> {
    let (Some(query), Some(target)) =
        (Anchored::read(arguments, "query")?, Anchored::read(arguments, "target")?)
    else {
        return Ok(None);
    };
    let of_query = query.embed(model, arguments)?;
    let of_target = target.embed(model, arguments)?;
    Ok(Some([(query, of_query), (target, of_target)]))
}

pub(super) struct MatchScore;

impl Procedure for MatchScore {
    fn signature(&self) -> Signature {
        let help = "approximately, whether a query is in a target; each is a graph, or a node as its anchor";
        of_pair("learn.match_score", help).yields(["violation", "votes", "matches", "approximate"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let model = neuromatch(arguments)?;
        let Some([(_, query), (_, target)]) = embed_pair(&model, arguments)? else { return Ok(()) };
        let Vote { violation, votes } = model.vote(&query, &target, arguments.monitor())?;
        emit(&[violation.into(), votes.into(), (votes == 1.0).into(), APPROXIMATE])
    }
}

pub(super) struct Alignment;

impl Procedure for Alignment {
    fn signature(&self) -> Signature {
        let help = "approximately, for each node of a query and each of a target, whether the one can map to the other";
        of_pair("learn.alignment", help).yields([
            "query_node",
            "target_node",
            "violation",
            "matches",
            "approximate",
        ])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let model = neuromatch(arguments)?;
        let Some([(query, of_query), (target, of_target)]) = embed_pair(&model, arguments)? else {
            return Ok(());
        };
        let images =
            target.anchors()?.into_iter().map(|node| target.graph.node(node)).collect::<Result<Vec<_>>>()?;
        for (node, wanted) in query.anchors()?.into_iter().zip(of_query.iter()) {
            arguments.monitor().check()?;
            let node = query.graph.node(node)?;
            for (image, has) in images.iter().zip(of_target.iter()) {
                let violation = violation(wanted, has);
                let matches = violation <= model.threshold();
                emit(&[
                    node.clone().into(),
                    image.clone().into(),
                    violation.into(),
                    matches.into(),
                    APPROXIMATE,
                ])?;
            }
        }
        Ok(())
    }
}
