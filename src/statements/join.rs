//! `IMPORT ... NODES` and `IMPORT ... GRAPHS`: a table's columns become properties of what is there.

use std::sync::Arc;

use foldhash::HashMap;
use hassedb_formats::{Options, Table, inputs, read_table};
use hassedb_graph::{Column, counted, did_you_mean};
use hassedb_query::Context;
use hassedb_query::syntax::{Span, ast};
use hassedb_storage::{Change, Collection, Field, Scope, Segment, Spellings, Transaction};

use super::key::{Key, advice};
use super::{With, add_notes};
use crate::{Error, ErrorKind, GraphId, Property, Report, Result};

const MISSES_SHOWN: usize = 5;

/// A row's key, after the name of its graph if the table gives one.
type RowKey = (Option<Key>, Key);

/// The rows of a table by their keys as they are written, and by the integers that keys such as `1.0` stand for.
#[derive(Default)]
struct RowsByKey {
    written: HashMap<RowKey, usize>,
    as_integers: HashMap<RowKey, usize>,
}

/// A graph or node, and the row of the table that it takes.
struct Hit {
    graph: GraphId,
    element: u32,
    row: usize,
}

struct Join<'a> {
    collection: &'a Arc<Collection>,
    /// What the key is compared with; `None` for a graph's id.
    field: Option<Field>,
    /// The column that names each node's graph.
    graph_column: Option<(String, Span)>,
    context: Context<'a>,
}

pub(crate) fn join(
    pattern: &str,
    name: &ast::Name,
    scope: Scope,
    options: &[ast::Named],
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let With { file: options, own: [key, on, graph_column] } =
        With::read(options, ["key", "on", "graph"], Options::READ_TABLE, context)?;
    let collection = context.collection(name)?;
    let (key, _) =
        key.ok_or_else(|| Error::invalid(format!("say which column names the {scope}s: WITH (key: '...')")))?;
    if let (Scope::Graph, Some((_, span))) = (scope, &graph_column) {
        return Err(Error::invalid("`graph` goes with a table for NODES").at(*span));
    }
    let join =
        Join { collection, field: compared_field(collection, scope, &key, on)?, graph_column, context };

    let mut report = Report::default();
    for input in inputs(pattern)? {
        let table = read_table(&input, &options, &key, context.monitor)?;
        let file = input.path().display().to_string();
        let hits = join.hits(&join.rows_by_key(&table, &file)?)?;
        let columns = table.columns.iter().enumerate().filter(|&(position, (name, _))| {
            position != table.key
                && join.graph_column.as_ref().is_none_or(|(graph, _)| !graph.eq_ignore_ascii_case(name))
        });
        let known = Spellings::of(transaction.snapshot().collection(&name.text)?);
        let brought = columns.clone().map(|(_, (property, _))| (scope, property.as_str())).collect();
        let mut properties = 0;
        for (_, (property, column)) in columns {
            // An empty cell says nothing, so it leaves a value that is there.
            let changes = hits.iter().map(|hit| Change {
                graph: hit.graph,
                element: hit.element,
                value: column.get(hit.row),
            });
            let changes: Vec<_> = changes.filter(|change| !change.value.is_null()).collect();
            report.count += changes.len() as u64;
            properties += 1;
            transaction.update(
                &name.text,
                &known.field(scope, property, &brought)?,
                changes,
                context.monitor,
            )?;
        }
        let (columns, parts) =
            (counted(properties, "column"), counted(hits.len() as u64, &scope.to_string()));
        report.messages.push(format!("joined {columns} of {file} onto {parts} of {}", name.text));
        report.messages.extend(misses(&table, &hits, scope));
        add_notes(&mut report.messages, table.notes);
    }
    Ok(report)
}

/// `on:` if it is given. Else a node's name; or the graph property called as the key, its id, or its name.
fn compared_field(
    collection: &Collection,
    scope: Scope,
    key: &str,
    on: Option<(String, Span)>,
) -> Result<Option<Field>> {
    let known = || collection.properties(scope).map(|(name, _)| name);
    let property = |wanted: &str| collection.property(scope, wanted).map(|name| Field::new(scope, name));
    match (on, scope) {
        (Some((on, _)), Scope::Graph) if on == "id" && property(&on).is_none() => Ok(None),
        (Some((on, span)), _) => property(&on).map(Some).ok_or_else(|| {
            let hint = did_you_mean(&on, known());
            Error::invalid(format!("no {scope} of `{}` has a property `{on}`{hint}", collection.name()))
                .at(span)
        }),
        (None, Scope::Graph) if property(key).is_none() && ["id", "id(g)"].contains(&key) => Ok(None),
        (None, Scope::Graph) => property(key).or_else(|| property("name")).map(Some).ok_or_else(|| {
            let choices = known().chain(["id"]).collect::<Vec<_>>().join("', '");
            Error::invalid(format!(
                "the graphs of `{}` have no name; join `on:` one of '{choices}'",
                collection.name()
            ))
        }),
        (None, _) => Ok(Some(Field::NODE_NAMES)),
    }
}

impl Join<'_> {
    fn rows_by_key(&self, table: &Table, file: &str) -> Result<RowsByKey> {
        let find = |(wanted, span): &(String, Span)| {
            let hint = || did_you_mean(wanted, table.columns.iter().map(|(name, _)| name));
            let found = table.columns.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            found
                .ok_or_else(|| Error::invalid(format!("{file} has no column `{wanted}`{}", hint())).at(*span))
        };
        let graphs = self.graph_column.as_ref().map(find).transpose()?;
        let mut rows = RowsByKey::default();
        for (row, key) in table.columns[table.key].1.iter().enumerate().filter(|(_, key)| !key.is_null()) {
            let graph = graphs.map(|(_, column)| column.get(row));
            let graph = graph
                .map(|name| Key::of(&name).ok().flatten().unwrap_or_else(|| Key::of_text(&name.to_string())));
            let key = Key::of_text(&key.to_string());
            let mut first = *rows.written.entry((graph.clone(), key.clone())).or_insert(row);
            if let Some(whole) = key.without_zero_fraction() {
                first = *rows.as_integers.entry((graph, whole)).or_insert(first);
            }
            let differs = |(position, (_, column)): (usize, &(String, Column))| {
                position != table.key && column.get(first).order(&column.get(row)).is_ne()
            };
            if first != row && table.columns.iter().enumerate().any(differs) {
                let (line, first_line) = (table.lines[row], table.lines[first]);
                let message =
                    format!("{file}:{line}: the key '{key}' is on line {first_line} too, with other values");
                return Err(Error::new(ErrorKind::File, message));
            }
        }
        Ok(rows)
    }

    fn hits(&self, rows: &RowsByKey) -> Result<Vec<Hit>> {
        let (mut hits, mut memory) = (Vec::new(), self.context.monitor.reservation());
        for segment in self.context.data()?.segments(self.collection) {
            let segment = segment?;
            for stored in segment.live_rows().ones() {
                self.context.monitor.check()?;
                let (graph, values) = (segment.id(stored), self.compared_values(&segment, stored)?);
                let name = self.graph_column.as_ref().map(|_| graph_name(&segment, stored)).transpose()?;
                let are_numbers = !values.iter().any(|value| matches!(value, Property::Text(_)));
                for (element, value) in (0..).zip(&values) {
                    let Some(key) = Key::of(value).map_err(|problem| self.no_key(graph, &problem))? else {
                        continue;
                    };
                    let key = (name.clone(), key);
                    let row =
                        rows.written.get(&key).or_else(|| rows.as_integers.get(&key).filter(|_| are_numbers));
                    if let Some(&row) = row {
                        memory.grow(size_of::<Hit>() + size_of::<Change>())?;
                        hits.push(Hit { graph, element, row });
                    }
                }
            }
        }
        Ok(hits)
    }

    /// What the keys are compared with in a stored graph: its own value, or one for each of its nodes.
    fn compared_values(&self, segment: &Segment, row: usize) -> Result<Vec<Property>> {
        let Some(field) = &self.field else { return Ok(vec![segment.id(row).0.cast_signed().into()]) };
        let values = segment.values(field, row)?;
        if field.name.is_some() {
            return Ok(values.iter().collect());
        }
        let name = |node: usize| match values.get(node) {
            Property::Null => Property::Int(node as i64),
            name @ (Property::Int(_) | Property::Text(_)) => name,
            name => name.to_string().into(),
        };
        Ok((0..segment.with_block(row, |_, block, at| block.node_range(at).len())?).map(name).collect())
    }

    fn no_key(&self, graph: GraphId, problem: &str) -> Error {
        let name = self.field.as_ref().and_then(|field| field.name.as_deref()).unwrap_or_default();
        let collection = self.collection.name();
        Error::value(format!("a `{name}` in graph {graph} of `{collection}` {problem}; {}", advice(name)))
    }
}

/// A graph's name, or else its id.
fn graph_name(segment: &Segment, row: usize) -> Result<Key> {
    let name = segment.value(&Field::new(Scope::Graph, "name"), row, 0)?;
    Ok(Key::of_text(&if name.is_null() { segment.id(row).to_string() } else { name.to_string() }))
}

fn misses(table: &Table, hits: &[Hit], scope: Scope) -> Option<String> {
    let keys = &table.columns[table.key].1;
    let mut used = vec![false; table.lines.len()];
    hits.iter().for_each(|hit| used[hit.row] = true);
    let same = |a: usize, b: usize| table.columns.iter().all(|(_, column)| column.get(a) == column.get(b));
    // A row that repeats a used one is no miss.
    let used_keys: HashMap<_, _> =
        (0..used.len()).filter(|&row| used[row]).map(|row| (keys.get(row).to_string(), row)).collect();
    let repeats =
        |row: usize| used_keys.get(&keys.get(row).to_string()).is_some_and(|&first| same(first, row));
    let missed: Vec<_> = (0..used.len()).filter(|&row| !used[row] && !repeats(row)).collect();

    let shown: Vec<_> = missed
        .iter()
        .take(MISSES_SHOWN)
        .map(|&row| format!("'{}' (line {})", keys.get(row), table.lines[row]))
        .collect();
    let more = if missed.len() > MISSES_SHOWN { ", ..." } else { "" };
    let rows = counted(missed.len() as u64, "row");
    (!missed.is_empty()).then(|| format!("note: {rows} matched no {scope}: {}{more}", shown.join(", ")))
}
