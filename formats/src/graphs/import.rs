//! Chooses the reader for an input.

use hassedb_graph::{Graph, Monitor, Unit};

use super::edges;
use super::format::{Format, Read};
use super::formats::{FORMATS, format_called};
use super::reading::{ReadSummary, Reading, Rejected};
use crate::files::{Lines, Member, extension, tu_part};
use crate::tables::format::NOT_PARQUET;
use crate::tables::rows::Source;
use crate::{Error, Input, Options};

/// Extensions of formats that are not read, and whose lines might pass for edges.
const FOREIGN: &[&str] = &["adjlist", "lgl", "mol2", "sif", "tar", "tgf", "tgz"];

/// Hands the graphs of an input, and the records set aside, to `sink`, in the file's order.
///
/// `directed` is the kind of the collection that they are to join, if it exists. It is the default for
/// formats that declare no direction, and a file or an option that contradicts it is an error.
pub fn read_graphs<E: From<Error>>(
    input: &Input,
    options: &Options,
    directed: Option<bool>,
    monitor: &Monitor,
    sink: &mut dyn FnMut(Result<Graph, Rejected>) -> Result<(), E>,
) -> Result<ReadSummary, E> {
    let mut refusal = None;
    let mut accept = |record| sink(record).map_err(|error| refusal = Some(error)).is_ok();
    let mut reading = Reading::new(options, directed, monitor, &mut accept);
    let outcome = read(input, &mut reading).and_then(|()| reading.finish(input.path().display()));
    refusal.map_or_else(|| Ok(outcome?), Err)
}

fn read(input: &Input, reading: &mut Reading) -> Result<(), Error> {
    let members = input.members(reading.options)?;
    let is_set =
        members.len() > 1 && members.iter().any(|member| matches!(tu_part(member.name()), Some((_, "A"))));
    let named = reading.options.format.or(is_set.then_some("tu")).and_then(format_called);
    let Some(Read::Set(read)) = named.and_then(|format| format.read) else {
        return read_file(&input.only(members)?, reading);
    };
    let size = members.iter().map(|member| member.size).sum();
    reading.monitor.start(format!("reading {}", input.path().display()), Unit::Bytes, size);
    read(&members, reading)
}

fn read_file(member: &Member, reading: &mut Reading) -> Result<(), Error> {
    reading.dialect = reading.options.format.map_or_else(|| extension(member.name()), str::to_owned);
    if let Some(source) = Source::typed(member, reading.monitor)? {
        return edges::read_table(source, reading);
    }
    let refuse = |cause: &str| Error::in_file(member.place(), cause);
    match reading.dialect.as_str() {
        "parquet" => return Err(refuse(NOT_PARQUET)),
        ending if FOREIGN.contains(&ending) => {
            return Err(refuse(&format!(
                ".{ending} files are not read; convert it to GraphML or an edge list"
            )));
        }
        _ => {}
    }
    let lines = member.start(reading.monitor)?;
    let format = format_called(&reading.dialect).or_else(|| recognise(&lines));
    let format = format.ok_or_else(|| refuse("cannot tell the format; name it with `format:`"))?;
    if reading.options.nodes.is_some() && !format.names.contains(&"edges") {
        return Err(refuse(&format!("`nodes:` goes with an edge list, but this is {}", format.names[0])));
    }
    match format.read {
        Some(Read::File(read)) => read(lines, member, reading),
        Some(Read::Set(read)) => read(std::slice::from_ref(member), reading),
        None => Err(refuse(&format!("{} is only written, not read", format.names[0]))),
    }
}

fn recognise(lines: &Lines) -> Option<&'static Format> {
    let head: Vec<_> = lines.ahead().map(str::trim_ascii).filter(|line| !line.is_empty()).take(200).collect();
    FORMATS.iter().find(|format| (format.recognise)(&head))
}
