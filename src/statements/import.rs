//! `IMPORT` of graphs.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use hassedb_formats::{Input, Options, Rejected, inputs, read_graphs};
use hassedb_graph::{Repeats, counted};
use hassedb_query::Context;
use hassedb_query::syntax::{Span, ast};
use hassedb_storage::{Reject, Source, Transaction};

use super::portion::Portion;
use super::upsert::Upsert;
use super::{With, add_notes};
use crate::{Error, ErrorKind, Graph, Report, Result};

/// What becomes of the graphs that are there already.
enum Mode {
    /// They stay, and a file that was imported before is refused.
    New,
    Append,
    Replace,
    /// Those that share this property's value with a new graph are deleted.
    Upsert(String),
}

impl Mode {
    fn of(mode: Option<(String, Span)>, key: Option<(String, Span)>) -> Result<Self> {
        match (mode.as_ref().map(|(mode, span)| (mode.to_lowercase(), *span)), key) {
            (Some((mode, _)), Some((key, _))) if mode == "upsert" => Ok(Self::Upsert(key)),
            (_, Some((_, span))) => {
                Err(Error::invalid("`key` goes with mode: 'upsert', or with a table for NODES or GRAPHS")
                    .at(span))
            }
            (None, None) => Ok(Self::New),
            (Some((mode, span)), None) => match mode.as_str() {
                "append" => Ok(Self::Append),
                "replace" => Ok(Self::Replace),
                "upsert" => {
                    Err(Error::invalid("an upsert needs `key:`, the property that identifies a graph")
                        .at(span))
                }
                _ => Err(Error::invalid("the mode is 'append', 'replace' or 'upsert'").at(span)),
            },
        }
    }
}

#[derive(Default)]
struct Tally {
    graphs: u64,
    nodes: u64,
    edges: u64,
    repeats: Repeats,
    notes: Vec<String>,
    rejects: u64,
    /// Where the first of them lies, and why it was rejected.
    first_reject: Option<String>,
}

pub(crate) fn import(
    pattern: &str,
    name: &str,
    options: &[ast::Named],
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let With { file: mut options, own: [mode, key] } =
        With::read(options, ["mode", "key"], Options::READ_GRAPHS, context)?;
    let (mode, inputs) = (Mode::of(mode, key)?, inputs(pattern)?);
    let snapshot = transaction.snapshot();
    let existing = snapshot.find_collection(name);

    let mut upsert =
        if let Mode::Upsert(key) = &mode { Some(Upsert::new(key, existing, context)) } else { None };
    if let Some(key) = upsert.as_ref().and_then(Upsert::text_key) {
        options.set_text_key(key);
    }

    let kept = existing.filter(|_| !matches!(mode, Mode::Replace));
    let mut sources = kept.map_or(Ok(Vec::new()), |collection| snapshot.sources(collection))?;
    let portions = Portion::of(&inputs, context.shard_of(name), matches!(mode, Mode::Upsert(_)));
    // Of another shard's files, only one with a name that is known here can be a repeat.
    let file_name = |path: &Path| path.file_name().map(ToOwned::to_owned);
    let names: HashSet<_> = sources.iter().map(|source| file_name(source.path.as_ref())).collect();
    if matches!(mode, Mode::Replace) && existing.is_some_and(|collection| collection.graph_count() > 0) {
        require_a_graph(&inputs, &options, name, context)?;
    }
    let (inputs, portions): (Vec<_>, Vec<_>) = std::iter::zip(inputs, portions)
        .filter(|(input, portion)| {
            *portion != Portion::Nothing || names.contains(&file_name(&path_of(input, &options)))
        })
        .unzip();
    let new_sources = inputs.iter().map(|input| source_of(input, &options)).collect::<Result<Vec<_>>>()?;
    if matches!(mode, Mode::New) {
        refuse_repeats(&inputs, &new_sources, &sources, name)?;
    }
    if existing.is_some() && kept.is_none() {
        transaction.clear(name)?;
    }

    let mut tally = Tally::default();
    let mut appender = transaction.appender(name, context.monitor).starting_at(context.first_id(name));
    for (input, portion) in inputs.iter().zip(portions).filter(|(_, portion)| *portion != Portion::Nothing) {
        let (mut numbers, file) = (0.., input.path().display().to_string());
        let summary =
            read_graphs(input, &options, appender.directed(), context.monitor, &mut |mut record| {
                if let (Some(upsert), Ok(graph)) = (&mut upsert, &mut record) {
                    upsert.add(graph, &file)?;
                }
                match record {
                    _ if numbers.next().is_some_and(|number| !portion.holds(number)) => {}
                    Ok(graph) => {
                        tally.add(&graph);
                        appender.push(&graph)?;
                    }
                    Err(Rejected { file, line, record, text, reason }) => {
                        tally.rejects += 1;
                        tally.first_reject.get_or_insert_with(|| format!("{file}:{line}: {reason}"));
                        appender.reject(Reject { file, line, record, text, reason })?;
                    }
                }
                Ok::<_, Error>(())
            })?;
        appender.end_source()?;
        tally.repeats += summary.repeats;
        tally.notes.extend(summary.notes);
    }
    appender.finish(options.directed().unwrap_or(false))?;

    let known: HashSet<_> = new_sources.iter().map(|source| &source.path).collect();
    sources.retain(|source| !known.contains(&source.path));
    let files = inputs.iter().zip(new_sources).filter(|(input, _)| !input.is_frame());
    sources.extend(files.map(|(_, source)| source));
    transaction.set_sources(name, &sources)?;
    let replaced = match (existing, upsert) {
        (Some(collection), Some(upsert)) => {
            transaction.delete(name, upsert.superseded(collection, context)?, context.monitor)? as u64
        }
        (Some(collection), None) if matches!(mode, Mode::Replace) => collection.graph_count(),
        _ => 0,
    };
    Ok(tally.report(name, replaced))
}

/// Two members of one archive are two files.
fn path_of(input: &Input, options: &Options) -> PathBuf {
    let path = input.path().canonicalize().unwrap_or_else(|_| input.path().to_owned());
    options.member().map_or(path.clone(), |member| path.join(member))
}

fn source_of(input: &Input, options: &Options) -> Result<Source> {
    Ok(Source { path: path_of(input, options).display().to_string(), fingerprint: input.fingerprint()? })
}

/// A file is the same if its path is, or if both its name and its bytes are: it has only moved.
fn refuse_repeats(inputs: &[Input], new: &[Source], old: &[Source], collection: &str) -> Result<()> {
    fn identity(source: &Source) -> (Option<&std::ffi::OsStr>, u128) {
        (Path::new(&source.path).file_name(), source.fingerprint)
    }
    let by_path: HashMap<_, _> = old.iter().map(|source| (&source.path, source.fingerprint)).collect();
    let by_identity: HashSet<_> = old.iter().map(identity).collect();
    for (input, source) in inputs.iter().zip(new) {
        let since = match by_path.get(&source.path) {
            _ if by_identity.contains(&identity(source)) => "",
            Some(_) => ", and has changed since",
            None => continue,
        };
        let message = format!(
            "{} was already imported into `{collection}`{since}; add WITH (mode: 'append'), 'replace' or 'upsert'",
            input.path().display()
        );
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// Fails unless the inputs hold a graph to replace a collection's with. It reads only as far as the first.
fn require_a_graph(inputs: &[Input], options: &Options, name: &str, context: Context<'_>) -> Result<()> {
    let (mut is_found, mut first_reject) = (false, None);
    for input in inputs {
        let directed = Some(context.data()?.collection(name)?.is_directed());
        let outcome = read_graphs(input, options, directed, context.monitor, &mut |record| {
            is_found = record.is_ok();
            let Err(Rejected { file, line, reason, .. }) = record else {
                return Err(Error::invalid("one is enough"));
            };
            first_reject.get_or_insert_with(|| format!(" ({file}:{line}: {reason})"));
            Ok(())
        });
        if is_found {
            return Ok(());
        }
        outcome?;
    }
    let cause = first_reject.unwrap_or_default();
    let message =
        format!("no graph could be read{cause}, so `{name}` is left as it is; to empty it, use DELETE");
    Err(Error::new(ErrorKind::File, message))
}

impl Tally {
    fn add(&mut self, graph: &Graph) {
        self.graphs += 1;
        self.nodes += graph.node_count() as u64;
        self.edges += graph.edge_count() as u64;
    }

    fn report(self, name: &str, replaced: u64) -> Report {
        let (graphs, nodes, edges) =
            (counted(self.graphs, "graph"), counted(self.nodes, "node"), counted(self.edges, "edge"));
        let mut summary = format!("imported {graphs} ({nodes}, {edges}) into {name}");
        if replaced > 0 {
            summary += &format!("; replaced {}", counted(replaced, "graph"));
        }
        if self.repeats.merged > 0 {
            summary += &format!("; merged {}", counted(self.repeats.merged, "repeated edge"));
        }
        if self.repeats.kept > 0 {
            summary += &format!("; kept {}", counted(self.repeats.kept, "parallel edge"));
        }
        if self.rejects > 0 {
            summary += &format!("; rejected {}", counted(self.rejects, "record"));
        }
        let mut report = Report::new(self.graphs, summary);
        if let Some(first) = self.first_reject {
            report.messages.push(format!("note: {first}; SHOW REJECTS IN {name} lists them all"));
        }
        if self.repeats.conflicts > 0 {
            let values = counted(self.repeats.conflicts, "property value");
            report
                .messages
                .push(format!("note: {values} of repeated edges differed from the first, which was kept"));
        }
        add_notes(&mut report.messages, self.notes);
        report
    }
}
