//! `EXPORT`: a query's rows or graphs, to a file that appears only once it is whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hassedb_formats::{GraphWriter, Marks, Options, Output, RowWriter, is_diagram, output_kind};
use hassedb_graph::counted;
use hassedb_query::syntax::{Span, ast};
use hassedb_query::{Context, Plan, Shard, unsplittable};
use hassedb_storage::check_outside_databases;

use super::{With, add_notes};
use crate::cell::fill_cells;
use crate::extensions::similarity::{is_distance, mark_nearest};
use crate::{Error, GraphRef, Property, Report, Result, Value};

enum Writer {
    Rows(RowWriter, Vec<Property>),
    Graphs(GraphWriter),
}

pub(crate) struct Export {
    pub plan: Plan,
    /// Whether each shard writes a file of its own.
    pub is_divided: bool,
    path: PathBuf,
    options: Options,
    kind: Output,
    columns: Vec<String>,
    span: Span,
}

/// Puts a shard's number for the `*` in the paths of an export. Their order by name is that of the shards.
fn number_paths(path: &mut String, options: &mut Options, shard: &Shard) -> Result<()> {
    let number = format!("{:0width$}", shard.number, width = (shard.count - 1).to_string().len());
    *path = path.replace('*', &number);
    if let Some(nodes) = options.nodes() {
        if !nodes.contains('*') {
            return Err(Error::invalid("each shard writes files of its own, so `nodes` needs a `*` too"));
        }
        options.set("nodes", &nodes.replace('*', &number).as_str().into()).map_err(Error::invalid)?;
    }
    Ok(())
}

impl Export {
    pub fn new(
        query: &ast::Query,
        path: &ast::Expr,
        options: &[ast::Named],
        script: &str,
        context: Context<'_>,
    ) -> Result<Self> {
        if query.ending.writes() {
            return Err(Error::invalid("EXPORT takes a query that returns rows").at(query.span));
        }
        let mut path = super::path(path, context)?;
        let With { file: mut options, own: [] } = With::read(options, [], Options::WRITE, context)?;
        let shard = context.shard.filter(|_| path.contains('*'));
        if let Some(shard) = shard {
            number_paths(&mut path, &mut options, shard)?;
        }
        let path = PathBuf::from(path);
        [&*path].into_iter().chain(options.nodes().map(Path::new)).try_for_each(check_outside_databases)?;

        let (mut kind, mut plan) = (output_kind(&path, &options)?, Plan::new(query, context)?);
        if kind == Output::Picture && is_diagram(&plan.columns(script)) {
            kind = Output::Rows;
        } else if kind == Output::Picture {
            plan = Plan::with_matches(query, context)?;
        } else if kind == Output::Table {
            let is_collection = query.ending == ast::Ending::Variables && plan.columns(script).len() == 1;
            kind = if is_collection && plan.returns_graphs() { Output::Graphs } else { Output::Rows };
        }
        if shard.is_some() && plan.is_settled() && !plan.is_concatenation() {
            let cause = "a file for each shard needs a query that scans a sharded collection, and does not \
                         group, sort or limit its rows; without a `*` in the path, one file is written";
            return Err(unsplittable(cause).at(query.span));
        }
        let columns = plan.columns(script);
        Ok(Self { plan, is_divided: shard.is_some(), path, options, kind, columns, span: query.span })
    }

    pub fn run(&self, context: Context<'_>) -> Result<Report> {
        self.write_rows(context, |emit| self.plan.run(context, emit))
    }

    /// [`Self::run`], on the rows of all shards' parts in order.
    pub fn merge(&self, context: Context<'_>, parts: &[Value]) -> Result<Report> {
        self.write_rows(context, |emit| self.plan.merge(context, parts, emit))
    }

    fn write_rows(
        &self,
        context: Context<'_>,
        run: impl FnOnce(&mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()>,
    ) -> Result<Report> {
        // Where the format holds either, and the plan cannot tell, the first row does.
        let decided = self.kind != Output::Either || self.plan.returns_graphs();
        let (mut writer, mut count) = (decided.then(|| self.open(true)).transpose()?, 0);
        run(&mut |row| {
            let writer = match &mut writer {
                Some(writer) => writer,
                None => writer.insert(self.open(row.iter().any(|value| matches!(value, Value::Graph(_))))?),
            };
            count += 1;
            self.write(writer, row, context).map_err(|error| error.at(self.span))
        })?;

        let (noun, notes) = match writer.map_or_else(|| self.open(false), Ok)? {
            Writer::Rows(writer, _) => {
                let notes = writer.notes();
                writer.finish()?;
                ("row", notes)
            }
            Writer::Graphs(writer) => ("graph", writer.finish()?),
        };
        let summary = format!("exported {} to {}", counted(count, noun), self.path.display());
        let mut report = Report::new(count, summary);
        add_notes(&mut report.messages, notes);
        Ok(report.with_hints(&self.plan))
    }

    fn open(&self, has_graphs: bool) -> Result<Writer> {
        Ok(if self.kind == Output::Rows || self.kind == Output::Either && !has_graphs {
            Writer::Rows(RowWriter::create(&self.path, &self.options, &self.columns)?, Vec::new())
        } else {
            Writer::Graphs(GraphWriter::create(&self.path, &self.options)?)
        })
    }

    fn write(&self, writer: &mut Writer, row: &[Value], context: Context<'_>) -> Result<()> {
        match writer {
            Writer::Rows(writer, cells) => {
                fill_cells(row, cells)?;
                Ok(writer.write(cells)?)
            }
            Writer::Graphs(writer) if self.kind == Output::Picture => self.draw(writer, row, context),
            Writer::Graphs(writer) => self.write_graph(writer, row),
        }
    }

    /// The row's one graph, with its other columns as properties.
    fn write_graph(&self, writer: &mut GraphWriter, row: &[Value]) -> Result<()> {
        let mut graphs =
            row.iter().filter_map(|value| if let Value::Graph(graph) = value { Some(graph) } else { None });
        let (Some(graph), None) = (graphs.next(), graphs.next()) else {
            return Err(Error::value(
                "this format holds graphs, so each row must have exactly one, as in `RETURN g`",
            ));
        };
        let mut graph = graph.load()?;
        for (name, value) in
            self.columns.iter().zip(row).filter(|(_, value)| !matches!(value, Value::Graph(_) | Value::Null))
        {
            Arc::make_mut(&mut graph).properties.insert(name.clone(), value.printable()?);
        }
        if graph.properties.values().any(|value| matches!(value, Property::Fingerprint(_))) {
            for value in Arc::make_mut(&mut graph).properties.values_mut() {
                *value = Value::from(value.clone()).printable()?;
            }
        }
        Ok(writer.write(&graph, &Marks::default())?)
    }

    /// Each of the row's graphs, or else that of its nodes, with the nodes and edges in the row marked.
    /// The row ends with what its patterns matched.
    fn draw(&self, writer: &mut GraphWriter, row: &[Value], context: Context<'_>) -> Result<()> {
        let (shown, matches) = row.split_at(self.columns.len());
        let matches = if let [Value::List(matches)] = matches { &matches[..] } else { &[] };
        let (distances, matched): (Vec<_>, Vec<_>) = matches.iter().partition(|value| is_distance(value));
        let mut parts = Vec::new();
        shown.iter().chain(matched).for_each(|value| collect_parts(value, &mut parts));
        let mut graphs: Vec<&GraphRef> = parts
            .iter()
            .filter(|part| matches!(part, Value::Graph(_)))
            .filter_map(|part| part.owner())
            .collect();
        if graphs.is_empty() {
            let owner = parts.first().and_then(|part| part.owner());
            graphs.push(owner.ok_or_else(|| {
                Error::value(
                    "a picture needs a graph, node or edge in each row, or the columns `birth` and `death`",
                )
            })?);
        }
        let mut captions = Vec::new();
        for (name, value) in self.columns.iter().zip(row) {
            let plain = value.storable().ok().filter(|plain| !plain.is_null());
            captions.extend(plain.map(|plain| format!("{name} = {}", rounded(&plain))));
        }
        for graph in graphs {
            let mut marks = Marks { caption: captions.join(", "), ..Marks::default() };
            for part in parts.iter().filter(|part| part.owner() == Some(graph)) {
                match part {
                    Value::Node(node) => marks.nodes.push(node.id()),
                    Value::Edge(edge) => marks.edges.push(edge.id()),
                    _ => {}
                }
            }
            mark_nearest(&distances, graph, &mut marks, context.search())?;
            writer.write(&*graph.load()?, &marks)?;
        }
        Ok(())
    }
}

/// A value as a caption shows it: with four significant digits, but never fewer than its whole part has.
fn rounded(value: &Property) -> Property {
    let round = |number: f64| match number.abs() {
        1e3..1e16 => number.round(),
        _ => format!("{number:.3e}").parse().unwrap_or(number),
    };
    match value {
        Property::Float(number) => round(*number).into(),
        Property::Vector(numbers) => Property::Vector(numbers.iter().copied().map(round).collect()),
        Property::List(items) => Property::List(items.iter().map(rounded).collect()),
        other => other.clone(),
    }
}

/// The graphs, nodes and edges in a value.
fn collect_parts<'a>(value: &'a Value, parts: &mut Vec<&'a Value>) {
    match value {
        Value::List(items) => items.iter().for_each(|item| collect_parts(item, parts)),
        _ => parts.extend(value.owner().map(|_| value)),
    }
}
