//! `topology.persistence`, `topology.extended` and `topology.cycles`.

use hassedb_topology::{Cycle, Filtration, extended_diagram, flag_cycles, graph_cycles};

use super::Emit;
use super::complex::{Complex, Filtered, declare_options, dimension};
use super::filtration::Filter;
use super::subject::Subject;
use crate::procedures::names::Names;
use crate::{Arguments, Error, Procedure, Result, Signature};

fn declare(name: &str, help: &str) -> Signature {
    let signature =
        Signature::new(name, help).required("graph").optional("complex", "graph").optional("size", 3);
    declare_options(signature.optional("filtration", "degree").optional("max_dim", 2))
}

pub(super) struct Persistence;

impl Procedure for Persistence {
    fn signature(&self) -> Signature {
        let help = "the persistence diagram of the 'graph', its 'flag' complex, or its graph of 'cliques' of `size` nodes";
        declare("topology.persistence", help).yields(["dim", "birth", "death", "count"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let max_dim = dimension(arguments, "max_dim")?;
        let Some(filtered) = Filtered::new(arguments, "graph", "size")? else { return Ok(()) };
        let bars = filtered.diagram(filtered.complex, max_dim)?.bars;
        bars.iter()
            .try_for_each(|bar| emit(&[bar.dim.into(), bar.birth.into(), bar.death.into(), bar.count.into()]))
    }
}

pub(super) struct Extended;

impl Procedure for Extended {
    fn signature(&self) -> Signature {
        Signature::new(
            "topology.extended",
            "the extended persistence diagram of a graph with values on its nodes",
        )
        .required("graph")
        .optional("filtration", "degree")
        .optional("direction", "rising")
        .yields(["dim", "kind", "birth", "death", "count"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let on_edges =
            || Error::invalid("extended persistence needs a filtration of the nodes, not of the edges");
        let filter = Some(Filter::new(arguments)?).filter(|filter| !filter.is_rips()).ok_or_else(on_edges)?;
        let Some(mut subject) = Subject::new(arguments, "graph")? else { return Ok(()) };
        let filtration = filter.apply(&mut subject, arguments)?;
        let levels = filtration.node_levels().ok_or_else(on_edges)?;
        for (kind, bars) in extended_diagram(&subject.simple, levels, subject.monitor)? {
            let mut row = [0.into(), kind.name().into(), 0.into(), 0.into(), 0.into()];
            for bar in bars {
                row[0] = bar.dim.into();
                row[2] = bar.birth.into();
                row[3] = bar.death.into();
                row[4] = bar.count.into();
                emit(&row)?;
            }
        }
        Ok(())
    }
}

pub(super) struct Cycles;

impl Procedure for Cycles {
    fn signature(&self) -> Signature {
        let help = "a representative cycle for each class of `topology.persistence`, as lists of node names";
        declare("topology.cycles", help).yields(["dim", "birth", "death", "simplices"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let max_dim = dimension(arguments, "max_dim")?;
        let Some(filtered) = Filtered::new(arguments, "graph", "size")? else { return Ok(()) };
        let Filtered { subject, filtration, budget, .. } = &filtered;
        let monitor = arguments.monitor();
        let mut names = Names::new(&subject.graph)?;
        let mut visit = |cycle: Cycle| {
            let simplices = cycle.simplices.iter().map(|nodes| names.list(nodes)).collect();
            emit(&[cycle.dim.into(), cycle.birth.into(), cycle.death.into(), simplices])
        };
        match filtered.complex {
            Complex::Graph => graph_cycles(&subject.simple, filtration, max_dim, monitor, visit),
            Complex::Flag => {
                let cycles = flag_cycles(&subject.simple, filtration, max_dim, *budget, monitor);
                subject.outcome(cycles)?.into_iter().try_for_each(visit)
            }
            Complex::Cliques(size) => {
                let lift = filtered.lift(size)?;
                let cliques = lift.cliques(size);
                let graph = subject.outcome(cliques.simple_graph(*budget, monitor))?;
                let filtration = Filtration::on_nodes(&graph, filtered.clique_levels(&lift, size));
                // A cycle's edges come end to end, so their first ends are its cliques.
                graph_cycles(&graph, &filtration, max_dim, monitor, |cycle| {
                    let simplices = cycle.simplices.iter().map(|ends| cliques.members(ends[0])).collect();
                    visit(Cycle { simplices, ..cycle })
                })
            }
        }
    }
}
