//! Values as they stand in a table.

use hassedb_formats::chemical_text;

use crate::{Kind, Property, Result, Value};

/// A value as output, files and data frames hold it. A molecule is its SMILES and a pattern its SMARTS; any other
/// graph, node or edge is [described](Value::printable).
#[inline]
pub fn cell(value: &Value) -> Result<Property> {
    match value {
        Value::Graph(graph) if graph.kind()? != Kind::Plain => {
            chemical_text(&*graph.load()?).map_or_else(|| value.printable(), |text| Ok(text.into()))
        }
        Value::List(items) if items.iter().any(|item| matches!(item, Value::Graph(_))) => {
            let own =
                |item: &Value| if matches!(item, Value::Graph(_)) { cell(item) } else { item.printable() };
            Ok(Property::List(items.iter().map(own).collect::<Result<_>>()?))
        }
        _ => value.printable(),
    }
}

/// Replaces `cells` by those of a row.
#[inline]
pub(crate) fn fill_cells(row: &[Value], cells: &mut Vec<Property>) -> Result<()> {
    cells.clear();
    row.iter().try_for_each(|value| cell(value).map(|cell| cells.push(cell)))
}
