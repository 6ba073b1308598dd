//! `topology.features`: the diagrams of a graph and of its clique graphs, as one vector.

use hassedb_cliques::Lift;
use hassedb_topology::{Diagram, Method, Range};

use super::Emit;
use super::complex::{Complex, Filtered, declare_options, dimension};
use crate::procedures::arguments::{choice, within};
use crate::{Arguments, Error, ErrorKind, Procedure, Result, Signature, Value};

const MAX_RESOLUTION: usize = 10_000;
const MAX_LENGTH: usize = 10_000_000;

pub(super) struct Features;

impl Procedure for Features {
    fn signature(&self) -> Signature {
        let help =
            "diagrams as a vector: 'statistics', 'image', 'landscape', 'silhouette', 'betti' or 'entropy'";
        let signature = Signature::new("topology.features", help)
            .required("graph")
            .optional("max_size", 5)
            .optional("method", "statistics")
            .optional("resolution", 10)
            .optional("layers", 3)
            .optional("bandwidth", 0.1)
            .fitted("ranges")
            .optional("complex", "cliques")
            .optional("filtration", "degree")
            .optional("max_dim", 2);
        declare_options(signature).yields(["vector"]).yields_on_request(["names"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let method = method(arguments)?;
        let max_dim = dimension(arguments, "max_dim")?;
        let Some(filtered) = Filtered::new(arguments, "graph", "max_size")? else { return Ok(()) };
        let max_dim = if filtered.complex == Complex::Flag { max_dim } else { max_dim.min(1) };
        let count = 1 + clique_sizes(&filtered).len();
        let length = method.width().saturating_mul(count * (max_dim + 1));
        if length > MAX_LENGTH {
            let problem = format!("the vector would hold {length} numbers, and the limit is {MAX_LENGTH}");
            return Err(Error::new(ErrorKind::Limit, format!("{problem}; lower `resolution:`")));
        }

        let lift = clique_sizes(&filtered).last().map(|max_size| filtered.lift(max_size)).transpose()?;
        let ranges = match arguments.get::<Option<Vec<f64>>>("ranges")? {
            Some(numbers) => given_ranges(&numbers, count)?,
            None => own_ranges(&filtered, lift.as_deref()),
        };
        let mut vector = Vec::with_capacity(length);
        let mut append = |diagram: Diagram, range| {
            (0..=max_dim)
                .try_for_each(|dim| method.append(&diagram, dim, range, &mut vector, arguments.monitor()))
        };
        let base = if filtered.complex == Complex::Flag { Complex::Flag } else { Complex::Graph };
        append(filtered.diagram(base, max_dim)?, ranges[0])?;
        if let Some(lift) = &lift {
            for (size, &range) in clique_sizes(&filtered).zip(&ranges[1..]) {
                append(filtered.clique_diagram(lift, size)?, range)?;
            }
        }
        emit(&[
            vector[..].into(),
            arguments.is_read("names").then(|| names(&filtered, method, max_dim)).into(),
        ])
    }

    /// The `ranges` of one graph: the low and high of each diagram's filtration. Null for a null graph.
    fn fit(&self, arguments: &Arguments<'_>) -> Result<Value> {
        let Some(filtered) = Filtered::new(arguments, "graph", "max_size")? else { return Ok(Value::Null) };
        let max_size = clique_sizes(&filtered).last().filter(|_| filtered.cliques_have_own_values());
        let lift = max_size.map(|max_size| filtered.lift(max_size)).transpose()?;
        Ok(to_vector(own_ranges(&filtered, lift.as_deref())))
    }

    /// The `ranges` that hold both of two. Null holds nothing.
    fn merge_fits(&self, a: Value, b: Value) -> Result<Value> {
        let (Some(first), Some(second)) = (a.get::<Option<Vec<f64>>>()?, b.get::<Option<Vec<f64>>>()?) else {
            return Ok(if a.is_null() { b } else { a });
        };
        let count = first.len().max(second.len()) / 2;
        let pairs = given_ranges(&first, count)?.into_iter().zip(given_ranges(&second, count)?);
        Ok(to_vector(pairs.map(|(a, b)| a.merge(b))))
    }
}

fn method(arguments: &Arguments<'_>) -> Result<Method> {
    let resolution = within(arguments, "resolution", 2..=MAX_RESOLUTION)?;
    let layers = within(arguments, "layers", 1..=MAX_RESOLUTION)?;
    let bandwidth = within(arguments, "bandwidth", 1e-6..=1e6)?;
    let methods = [
        ("statistics", Method::Statistics),
        ("image", Method::Image { resolution, bandwidth }),
        ("landscape", Method::Landscape { resolution, layers }),
        ("silhouette", Method::Silhouette { resolution }),
        ("betti", Method::Betti { resolution }),
        ("entropy", Method::Entropy),
    ];
    choice(arguments, "method", &methods)
}

/// The name of each number of the vector, such as `cliques3_h1_total_length`.
fn names(filtered: &Filtered<'_>, method: Method, max_dim: usize) -> Vec<String> {
    let base = if filtered.complex == Complex::Flag { "flag" } else { "graph" };
    let diagrams =
        [base.to_owned()].into_iter().chain(clique_sizes(filtered).map(|size| format!("cliques{size}")));
    let blocks = diagrams.flat_map(|diagram| (0..=max_dim).map(move |dim| format!("{diagram}_h{dim}")));
    blocks.flat_map(|block| method.names().into_iter().map(move |name| format!("{block}_{name}"))).collect()
}

/// The sizes of the clique graphs whose diagrams follow the graph's own.
fn clique_sizes(filtered: &Filtered<'_>) -> std::ops::Range<usize> {
    if let Complex::Cliques(max_size) = filtered.complex { 3..max_size + 1 } else { 0..0 }
}

/// The lift is needed only if cliques have values of their own.
fn own_ranges(filtered: &Filtered<'_>, lift: Option<&Lift>) -> Vec<Range> {
    let whole = Range::of(filtered.filtration.values());
    let lift = lift.filter(|_| filtered.cliques_have_own_values());
    let of_cliques = |size| lift.map_or(whole, |lift| Range::of(filtered.clique_levels(lift, size).values()));
    [whole].into_iter().chain(clique_sizes(filtered).map(of_cliques)).collect()
}

/// A range for each of `count` diagrams, from one pair of numbers for each or one for all.
fn given_ranges(numbers: &[f64], count: usize) -> Result<Vec<Range>> {
    if numbers.len() != 2 && numbers.len() != 2 * count {
        return Err(Error::value(format!(
            "`ranges` is [low, high], or such a pair for each of the {count} diagrams in one list"
        )));
    }
    let check = |pair: &[f64]| match (Range { low: pair[0], high: pair[1] }) {
        range if range == Range::EMPTY || (0.0..f64::INFINITY).contains(&(range.high - range.low)) => {
            Ok(range)
        }
        Range { low, high } => {
            Err(Error::value(format!("in `ranges`, {low} to {high} is not a finite range from low to high")))
        }
    };
    numbers.chunks_exact(2).cycle().take(count).map(check).collect()
}

fn to_vector(ranges: impl IntoIterator<Item = Range>) -> Value {
    Value::Vector(ranges.into_iter().flat_map(|range| [range.low, range.high]).collect())
}
