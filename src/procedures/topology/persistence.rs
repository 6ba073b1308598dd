//! `topology.persistence`, `topology.extended` and `topology.cycles`.

use hassedb_topology::{
    Bar, Cycle, Filtration, SimplexPair, clique_graph_pairs, extended_diagram, flag_cycles, flag_pairs,
    graph_cycles, graph_pairs,
};

use super::Emit;
use super::complex::{Complex, Filtered, declare_options, dimension};
use super::filtration::Filter;
use super::subject::Subject;
use crate::procedures::names::Names;
use crate::{Arguments, Error, Procedure, Result, Signature, Value};

pub(super) fn declare(name: &str, help: &str) -> Signature {
    let signature =
        Signature::new(name, help).required("graph").optional("complex", "graph").optional("size", 3);
    declare_options(signature.optional("filtration", "degree").optional("max_dim", 2))
}

const SIMPLICES: [&str; 2] = ["birth_simplex", "death_simplex"];

pub(super) struct Persistence;

impl Procedure for Persistence {
    fn signature(&self) -> Signature {
        let help = "the persistence diagram of the 'graph', its 'flag' complex, or its graph of 'cliques' of `size` nodes";
        declare("topology.persistence", help)
            .yields(["dim", "birth", "death", "count"])
            .yields_on_request(SIMPLICES)
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let max_dim = dimension(arguments, "max_dim")?;
        let Some(filtered) = Filtered::new(arguments, "graph", "size")? else { return Ok(()) };
        let mut yield_bar = |bar: Bar, birth: Value, death: Value| {
            emit(&[bar.dim.into(), bar.birth.into(), bar.death.into(), bar.count.into(), birth, death])
        };
        if !SIMPLICES.iter().any(|column| arguments.is_read(column)) {
            let bars = filtered.diagram(filtered.complex, max_dim)?.bars;
            return bars.into_iter().try_for_each(|bar| yield_bar(bar, Value::Null, Value::Null));
        }
        let mut names = Names::new(&filtered.subject.graph)?;
        for_each_pair(&filtered, max_dim, |pair| {
            yield_bar(pair.bar, names.list(&pair.birth), pair.death.map(|nodes| names.list(&nodes)).into())
        })
    }
}

fn for_each_pair(
    filtered: &Filtered<'_>,
    max_dim: usize,
    visit: impl FnMut(SimplexPair) -> Result<()>,
) -> Result<()> {
    let Filtered { subject, filtration, budget, .. } = filtered;
    let is_wanted = |pair: &SimplexPair| pair.bar.dim <= max_dim;
    match filtered.complex {
        Complex::Graph => graph_pairs(&subject.simple, filtration).take_while(is_wanted).try_for_each(visit),
        Complex::Flag => {
            let pairs = flag_pairs(&subject.simple, filtration, max_dim, *budget, subject.monitor);
            subject.outcome(pairs)?.into_iter().try_for_each(visit)
        }
        Complex::Cliques(size) => {
            let lift = filtered.lift(size)?;
            let levels = filtered.clique_levels(&lift, size);
            clique_graph_pairs(lift.cliques(size), &levels, subject.monitor)?
                .take_while(is_wanted)
                .try_for_each(visit)
        }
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
