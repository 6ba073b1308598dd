//! Tables that do not name the ends of their edges, and may hold something else.

use foldhash::HashSet;

use super::roles::{Roles, stem};
use crate::Options;
use crate::error::{listed, shown};
use crate::tables::inference::{is_fraction, is_number};
use crate::tables::layout::{Layout, is_spelling};
use crate::tables::sample::{Row, are_positions};

/// Room for the ends, a label, a weight and a few times. Wider rows with no header are usually those of nodes.
const MOST_UNNAMED_COLUMNS: usize = 8;

/// Fails if the first two columns, which no name marks as the ends, may as well be something else.
pub(super) fn check_ends(
    roles: &Roles,
    layout: &Layout,
    data: &[Row],
    options: &Options,
) -> Result<(), String> {
    let name = |field: usize| layout.fields[field].name.as_str();
    let cells = |field: usize| {
        let cells = data.iter().map(|row| row.cell(layout.fields[field].cells.start));
        cells.filter(|cell| !cell.is_empty()).collect::<HashSet<_>>()
    };
    let (sources, targets) = (cells(roles.source), cells(roles.target));
    let share_nodes = !sources.is_disjoint(&targets);
    let has_header = !layout.header.is_empty();
    if options.format != Some("edges") {
        [&sources, &targets].into_iter().try_for_each(check_names)?;
    }
    if !has_header {
        check_unnamed(layout, data, options, share_nodes)?;
    }
    if share_nodes || has_header && stem(name(roles.source), name(roles.target)).is_some() {
        return Ok(());
    }

    let sort = |cells: &HashSet<&str>| {
        [cells.iter().all(|cell| is_number(cell)), cells.iter().all(|cell| cell.parse::<i64>().is_ok())]
    };
    let may_be_end = |field: &usize| {
        let others = cells(*field);
        let is_alike =
            !others.is_empty() && [&sources, &targets].into_iter().any(|end| sort(end) == sort(&others));
        let shares_words = others.iter().any(|cell| sources.contains(cell) && !is_number(cell));
        if has_header { is_alike && !is_spelling(name(*field), "weight") } else { shares_words }
    };
    match roles.properties.iter().map(|&(field, _)| field).find(may_be_end) {
        None => Ok(()),
        Some(_) if has_header => Err(format!(
            "cannot tell which of {} are the ends of an edge; name them with `source:` and `target:`",
            listed(layout.names())
        )),
        Some(field) => Err(format!(
            "the names in the first column come again in column {}, but not in the second; \
             say which are the ends, as in `columns: ['source', 'label', 'target']`",
            field + 1
        )),
    }
}

/// Fails if rows with no header may not each be an edge that begins with its ends.
fn check_unnamed(layout: &Layout, data: &[Row], options: &Options, share_nodes: bool) -> Result<(), String> {
    let is_wide = layout.width > MOST_UNNAMED_COLUMNS;
    if options.header.is_none() && layout.delimiter != b' ' && may_be_header(data) {
        let row = shown(&data[0].cells.join(" "));
        Err(format!("{row} may be an edge or a header; add `header: false` or `header: true`"))
    } else if is_wide && !share_nodes {
        Err(format!(
            "the first two of {} columns share no node, so this may be a table of properties; \
             import it with NODES, or name the ends with `columns:`",
            layout.width
        ))
    } else if is_wide && data.len() <= 2 {
        Err("the first row may list the sources, and the second the targets; \
             write an edge on each row, or name the columns with `columns:`"
            .into())
    } else if layout.delimiter == b',' && may_have_index(data) {
        Err("the first column may only number the rows; say which are the ends, as in \
             `columns: ['_', 'source', 'target']` or `['source', 'target', 'weight']`"
            .into())
    } else {
        Ok(())
    }
}

/// Whether the first of several rows has only plain words that do not come again, while other names do.
fn may_be_header(data: &[Row]) -> bool {
    let [first, rest @ ..] = data else { return false };
    let ends = || rest.iter().flat_map(|row| row.cells.iter().take(2));
    let is_new_word = |cell: &String| {
        !cell.contains(|it: char| it.is_ascii_digit()) && !rest.iter().any(|row| row.cells.contains(cell))
    };
    rest.len() > 2
        && first.cells.iter().all(is_new_word)
        && ends().collect::<HashSet<_>>().len() < ends().count()
}

/// Fails if the cells of a column are more likely coordinates or molecules than the names of nodes.
fn check_names(cells: &HashSet<&str>) -> Result<(), &'static str> {
    if cells.iter().all(|cell| is_number(cell)) && cells.iter().any(|cell| is_fraction(cell)) {
        Err("the ends of the edges would be named by fractions, so the rows may be points; \
             add `format: 'points'` or `format: 'edges'`")
    } else if cells.iter().any(|cell| cell.starts_with("InChI=")) {
        Err(
            "molecules are not read from InChIs; add a column of SMILES, or `format: 'edges'` if each row is an edge",
        )
    } else {
        Ok(())
    }
}

/// Whether the first column counts the rows, the next two could be ends, and the rows are not the edges of a path.
fn may_have_index(data: &[Row]) -> bool {
    let column = |column: usize| data.iter().map(|row| row.cell(column)).collect::<Vec<_>>();
    let is_whole = |cell: &str| cell.parse::<i64>().is_ok();
    let is_word = |cell: &str| !cell.is_empty() && !is_number(cell);
    let has_ends = |row: &Row| {
        let ends = [row.cell(1), row.cell(2)];
        ends.into_iter().all(is_whole) || ends.into_iter().all(is_word)
    };
    let is_path = data.windows(2).all(|pair| pair[0].cell(1) == pair[1].cell(0));
    data.len() > 3 && are_positions(&column(0)) && data.iter().all(has_ends) && !is_path
}
