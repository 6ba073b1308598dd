//! Which column of an edge list holds what.

use super::ambiguity;
use crate::error::{listed, shown};
use crate::graphs::groups::GRAPH;
use crate::tables::inference::is_number;
use crate::tables::layout::{Layout, is_spelling};
use crate::tables::sample::{Row, Sample, are_positions};
use crate::{Error, Options};

/// What headers usually call the two ends of an edge.
const ENDS: [[&str; 2]; 20] = [
    ["source", "target"],
    ["source", "destination"],
    ["source", "dest"],
    ["source", "sink"],
    ["sourceid", "targetid"],
    ["sourcenode", "targetnode"],
    ["src", "dst"],
    ["src", "dest"],
    ["src", "tgt"],
    ["from", "to"],
    ["fromid", "toid"],
    ["fromnode", "tonode"],
    ["fromnodeid", "tonodeid"],
    ["start", "end"],
    ["startid", "endid"],
    ["origin", "destination"],
    ["parent", "child"],
    ["subject", "object"],
    ["head", "tail"],
    ["u", "v"],
];

/// Positions among the fields of the layout.
pub(super) struct Roles {
    pub source: usize,
    pub target: usize,
    pub label: Option<usize>,
    pub graph: Option<usize>,
    /// Each with the name that it is stored under.
    pub properties: Vec<(usize, String)>,
    /// A third column that is read cell by cell: an occasional weight, or NetworkX's attributes.
    pub loose: Option<usize>,
    /// Gephi's column `Type`, and what its first row says.
    pub direction: Option<usize>,
    pub directed: Option<bool>,
}

/// Whether a row names the ends: as the options do, in a usual way, or like `gene1,gene2`.
pub(super) fn is_header(row: &Row, sample: &Sample, options: &Options) -> bool {
    let has = |name: &str| row.cells.iter().any(|cell| is_spelling(cell, name));
    let mut others =
        sample.rows.iter().filter(|other| other.cells != row.cells).flat_map(|other| &other.cells);
    if let Some(names) = &options.columns {
        return names.iter().take(2).all(|name| has(name));
    }
    let mut given = [&options.source, &options.target, &options.label, &options.graph].into_iter().flatten();
    if given.any(|name| has(name)) || has("source") && has("target") {
        return true;
    }
    // Names that come back further down are nodes.
    if let Some(ends) = ENDS.iter().find(|ends| ends.iter().all(|name| has(name))) {
        return !others.any(|cell| ends.contains(&cell.as_str()));
    }
    sample.rows.len() > 1
        && stem(row.cell(0), row.cell(1))
            .is_some_and(|stem| !others.any(|cell| cell.to_lowercase().starts_with(&stem)))
}

/// Whether a row numbers the columns, as pandas does. Above numbers, `0,1` is more often the first edge.
pub(super) fn numbers_columns(row: &Row, sample: &Sample) -> bool {
    let are_words = |row: &Row| !row.cells.iter().take(2).any(|cell| is_number(cell));
    let below = sample.below(row.last_line);
    row.is_numbered_header() || are_positions(&row.cells) && !below.is_empty() && below.iter().all(are_words)
}

/// What a pair of names such as `gene1` and `gene2` have in common.
pub(super) fn stem(source: &str, target: &str) -> Option<String> {
    let [source, target] = [source, target].map(str::to_lowercase);
    [["1", "2"], ["2", "1"], ["a", "b"], ["b", "a"]].into_iter().find_map(|[first, second]| {
        let stem = source.strip_suffix(first).filter(|stem| stem.len() > 1 && !is_number(stem))?;
        (target.strip_suffix(second)? == stem).then(|| stem.to_owned())
    })
}

/// `source` and `target` wherever they are, or else the leftmost usual pair: `start,end` may be times.
fn usual_ends(layout: &Layout) -> Option<(usize, usize)> {
    let find = |[source, target]: [&str; 2]| layout.usual(&[source]).zip(layout.usual(&[target]));
    find(ENDS[0]).or_else(|| ENDS.into_iter().filter_map(find).min())
}

pub(super) fn direction(cell: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&directed| cell.eq_ignore_ascii_case(crate::graphs::reading::kind(directed)))
}

impl Roles {
    pub fn new(
        layout: &Layout,
        sample: &Sample,
        options: &Options,
        place: &str,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let label = layout.given_or_usual(options.label.as_ref(), &["label"], place)?;
        let graph = layout.given_or_usual(options.graph.as_ref(), GRAPH, place)?;
        let given = |name: &Option<String>| layout.given_or_usual(name.as_ref(), &[], place);
        let usual = usual_ends(layout);
        let source = given(&options.source)?.or(usual.map(|ends| ends.0));
        let target = given(&options.target)?.or(usual.map(|ends| ends.1));

        // pandas and R put the row's number in a first column with no name.
        let has_index = layout.fields.len() > 2 && !layout.fields[0].is_named && layout.fields[1].is_named;
        let taken = [source, target, label, graph];
        let mut free =
            (usize::from(has_index)..layout.fields.len()).filter(|field| !taken.contains(&Some(*field)));
        let ends = source.or_else(|| free.next()).zip(target.or_else(|| free.next()));
        let Some((source, target)) = ends.filter(|(source, target)| source != target) else {
            let cause = format!(
                "an edge needs a source and a target, but the columns are {}",
                listed(layout.names())
            );
            return Err(Error::at(place, layout.line, cause));
        };

        let name = |field: usize| match &layout.fields[field].name {
            name if name.eq_ignore_ascii_case("weight") && layout.usual(&["weight"]) == Some(field) => {
                "weight".into()
            }
            name => name.clone(),
        };
        let properties = free.map(|field| (field, name(field))).collect();
        let mut roles =
            Self { source, target, label, graph, properties, loose: None, direction: None, directed: None };
        let data = sample.below(layout.skip);
        roles.find_direction(layout, data, options);
        let is_told = options.columns.is_some() || options.source.is_some() || options.target.is_some();
        if !is_told && usual.is_none() {
            ambiguity::check_ends(&roles, layout, data, options)
                .map_err(|cause| Error::at(place, layout.line, cause))?;
        }
        roles.name_third_column(layout, data);
        if let Some(remark) = roles.remark(layout, data, options).filter(|_| !is_told) {
            notes.push(format!("{place}:{}: {remark}", layout.line));
        }
        Ok(roles)
    }

    fn find_direction(&mut self, layout: &Layout, data: &[Row], options: &Options) {
        let Some((field, row)) = layout.usual(&["type"]).zip(data.first()) else { return };
        self.directed = direction(row.cell(layout.fields[field].cells.start));
        if self.directed.is_some() {
            self.properties.retain(|&(other, _)| other != field);
            self.direction = options.directed.is_none().then_some(field);
        }
    }

    /// With no header, a third column is the weight if it holds numbers, and otherwise the label.
    fn name_third_column(&mut self, layout: &Layout, data: &[Row]) {
        if self.properties.first().is_none_or(|&(field, _)| field != 2 || layout.fields[2].is_named) {
            return;
        }
        match data.iter().map(|row| row.cell(2)).find(|cell| !cell.is_empty()) {
            Some(cell) if is_number(cell) => self.properties[0].1 = "weight".into(),
            Some(cell) if !cell.starts_with('{') && self.label.is_none() => {
                self.label = Some(self.properties.remove(0).0)
            }
            Some(cell) if !cell.starts_with('{') => {}
            _ => self.loose = Some(self.properties.remove(0).0),
        }
    }

    /// What was assumed, where the user might have meant something else.
    fn remark(&self, layout: &Layout, data: &[Row], options: &Options) -> Option<String> {
        let first = data.first()?;
        if !layout.header.is_empty() {
            let [source, target] = [self.source, self.target].map(|field| &layout.fields[field].name);
            let is_usual = is_spelling(source, ENDS[0][0]) || self.source < 2 && usual_ends(layout).is_some();
            let (source, target) = (shown(source), shown(target));
            return (!is_usual && layout.header.len() > 2).then(|| {
                format!("edges run from {source} to {target}; choose others with `source:` and `target:`")
            });
        }
        let is_unique =
            |cell: &String| !is_number(cell) && !data[1..].iter().any(|row| row.cells.contains(cell));
        if options.header.is_none() && data.len() > 3 && first.cells.iter().all(is_unique) {
            let row = shown(&first.cells.join(" "));
            return Some(format!("read {row} as an edge; if it is a header, add `header: true`"));
        }
        let names =
            self.label.map(|_| "label").into_iter().chain(self.properties.iter().map(|(_, name)| &**name));
        (self.loose.is_none() && (self.label.is_some() || self.properties.len() > 1)).then(|| {
            format!("the columns after the two ends are read as {}; name them with `columns:`", listed(names))
        })
    }
}
