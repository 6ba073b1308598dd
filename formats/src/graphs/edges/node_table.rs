//! The table that gives the nodes of an edge list their order, labels and properties.

use hassedb_graph::Column;
use indexmap::IndexMap;

use super::roles::Roles;
use crate::error::shown;
use crate::graphs::draft::Draft;
use crate::graphs::groups::{GRAPH, NODE_KEYS, sum_note};
use crate::graphs::reading::Reading;
use crate::tables::layout::{Layout, find_column};
use crate::tables::{self, Table, Wanted};
use crate::{Error, Options, inputs};

pub(super) struct NodeTable {
    place: String,
    table: Table,
    label: Option<usize>,
    graph: Option<usize>,
    /// By the name of their graph, in order of first mention.
    rows: IndexMap<String, Vec<usize>, foldhash::fast::RandomState>,
}

impl NodeTable {
    /// The table that `nodes:` names, if it names one.
    pub fn read(layout: &Layout, roles: &Roles, reading: &mut Reading) -> Result<Option<Self>, Error> {
        let options = reading.options;
        let Some(path) = &options.nodes else { return Ok(None) };
        let own = Options {
            decimal_comma: options.decimal_comma,
            encoding: options.encoding,
            quotes: options.quotes,
            ..Options::default()
        };
        let member = match &inputs(path)?[..] {
            [input] => input.only(input.members(&own)?)?,
            _ => return Err(Error::in_file(path, "`nodes:` must name one file")),
        };

        let label = options.node_label.as_deref().unwrap_or("label");
        let graph = roles.graph.map(|field| layout.fields[field].name.as_str());
        let given_key = options.node_key.as_deref().map(|key| [key]);
        let texts =
            [label, graph.unwrap_or(GRAPH[0])].into_iter().chain(options.text.iter().map(String::as_str));
        let wanted = Wanted {
            keys: given_key.as_ref().map_or(NODE_KEYS, |key| key),
            or_first: given_key.is_none(),
            texts: &texts.collect::<Vec<_>>(),
        };
        let mut table = tables::read(&member, &own, &wanted, reading.monitor)?;
        table.notes.drain(..).for_each(|note| reading.note(note));

        let place = member.place();
        let names = table.columns.iter().map(|(name, _)| name.as_str());
        let find =
            |name: &str| find_column(name, names.clone()).map_err(|cause| Error::in_file(&place, cause));
        let label = if options.node_label.is_some() { Some(find(label)?) } else { find(label).ok() };
        let graph = graph.map(find).transpose()?;
        // A name in `text:` may be that of a column of either table.
        for name in options.text.iter().filter(|name| find(name).is_err()) {
            layout.require(name, &place)?;
        }
        let mut nodes = Self { place, table, label, graph, rows: IndexMap::default() };
        for row in 0..nodes.table.lines.len() {
            nodes.rows.entry(nodes.text(graph, row)).or_default().push(row);
        }
        if let Some((row, &line)) = nodes.table.lines.iter().enumerate().next_back()
            && let Some(note) = sum_note(&nodes.place, line, &nodes.text(Some(nodes.table.key), row))
        {
            reading.note(note);
        }
        Ok(Some(nodes))
    }

    fn text(&self, column: Option<usize>, row: usize) -> String {
        column.map(|column| self.table.columns[column].1.get(row).to_string()).unwrap_or_default()
    }

    /// The names of its graphs.
    pub fn graphs(&self) -> impl Iterator<Item = &str> {
        self.rows.keys().map(String::as_str)
    }

    /// Adds the nodes that it lists for a graph.
    pub fn add_nodes(&self, graph: &str, draft: &mut Draft) -> Result<(), Error> {
        self.rows.get(graph).into_iter().flatten().try_for_each(|&row| self.add(row, draft))
    }

    fn add(&self, row: usize, draft: &mut Draft) -> Result<(), Error> {
        let key = Some(self.table.key);
        let failed = |cause: &str| Error::at(&self.place, self.table.lines[row], cause);
        let name = self.text(key, row);
        if name.is_empty() {
            return Err(failed("the node has no name; `node_key:` chooses the column of names"));
        }
        let node = draft.declare(&name, &self.text(self.label, row));
        let node = node.ok_or_else(|| failed(&format!("the node {} is listed twice", shown(&name))))?;
        let is_property = |(position, _): &(usize, &(String, Column))| {
            ![key, self.label, self.graph].contains(&Some(*position))
        };
        for (_, (name, column)) in self.table.columns.iter().enumerate().filter(is_property) {
            draft.graph.set_node_property(node, name, column.get(row));
        }
        Ok(())
    }
}
