//! XML as a stream of tags, each on a numbered line.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufRead, Read};

use hassedb_graph::Property;
use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::Error;
use crate::error::shown;
use crate::files::{Lines, MAX_LINE};
use crate::tables::inference::boolean;
use crate::tables::values::property;

/// How deep elements may nest.
const MAX_DEPTH: usize = 256;

/// What a value takes in memory beside its text.
pub(super) const VALUE_BYTES: u64 = 64;

/// Hands the parser one line at a time, so that the current line is the parser's.
struct Feed {
    lines: Lines,
    used: usize,
}

impl BufRead for Feed {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.lines.whole_line().len() {
            self.used = 0;
            self.lines.advance()?;
        }
        Ok(&self.lines.whole_line().as_bytes()[self.used..])
    }

    fn consume(&mut self, count: usize) {
        self.used += count;
    }
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&count| self.consume(count))
    }
}

/// A cursor over elements. Entities other than XML's own five are errors, so none can expand or fetch.
pub(super) struct Xml {
    reader: quick_xml::Reader<Feed>,
    buffer: Vec<u8>,
    depth: usize,
    /// The text since the last call of [`Self::content`] began.
    text: Option<String>,
}

/// The opening tag of an element.
pub(super) struct Tag(BytesStart<'static>);

impl Tag {
    pub fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }
}

impl Xml {
    pub fn new(lines: Lines) -> Self {
        let mut reader = quick_xml::Reader::from_reader(Feed { lines, used: 0 });
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new(), depth: 0, text: None }
    }

    pub fn lines(&self) -> &Lines {
        &self.reader.get_ref().lines
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.lines().error(cause)
    }

    /// Enters the next child of the current element, or leaves that element if it has no more.
    pub fn child(&mut self) -> Result<Option<Tag>, Error> {
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            let lines = &self.reader.get_ref().lines;
            let text = match event.map_err(|error| failure(lines, error))? {
                Event::Start(_) if self.depth == MAX_DEPTH => {
                    return Err(lines.error(format!("elements nest more than {MAX_DEPTH} deep")));
                }
                Event::Start(tag) => {
                    self.depth += 1;
                    return Ok(Some(Tag(tag.into_owned())));
                }
                Event::Eof if self.depth > 0 => {
                    return Err(lines.error("an element is never closed; is the file cut short?"));
                }
                Event::End(_) | Event::Eof => {
                    self.depth = self.depth.saturating_sub(1);
                    return Ok(None);
                }
                Event::Text(text) if self.text.is_some() => text.xml10_content(),
                Event::CData(text) => text.xml10_content(),
                Event::GeneralRef(name) => {
                    let written = format!("&{};", &*name);
                    unescape(&written).map_err(|error| failure(lines, error.into()))?.into_owned().into()
                }
                _ => continue,
            };
            match &mut self.text {
                Some(all) if all.len() > MAX_LINE => {
                    return Err(lines.error("the element's text is too long"));
                }
                Some(all) => all.push_str(&text),
                None => {}
            }
        }
    }

    /// Leaves the current element, and returns whether it had children.
    pub fn skip(&mut self) -> Result<bool, Error> {
        let (depth, mut has_children) = (self.depth, false);
        while self.depth >= depth {
            has_children |= self.child()?.is_some();
        }
        Ok(has_children)
    }

    /// Leaves the current element, and returns its text unless it had children.
    pub fn content(&mut self) -> Result<Option<String>, Error> {
        self.text = Some(String::new());
        let has_children = self.skip()?;
        Ok(self.text.take().filter(|_| !has_children))
    }

    /// Leaves the current element, and returns the first text that one of some elements inside it holds.
    pub fn text_of_any(&mut self, names: &[&str]) -> Result<String, Error> {
        let (depth, mut found) = (self.depth, String::new());
        while self.depth >= depth {
            if self.child()?.is_some_and(|tag| names.contains(&tag.name())) && found.is_empty() {
                self.text = Some(String::new());
                self.skip()?;
                found = self.text.take().unwrap_or_default().trim().to_owned();
            }
        }
        Ok(found)
    }

    /// The values of some attributes.
    pub fn attributes<'t, const N: usize>(
        &self,
        tag: &'t Tag,
        names: [&str; N],
    ) -> Result<[Option<Cow<'t, str>>; N], Error> {
        let mut values = [const { None }; N];
        for attribute in tag.0.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| failure(self.lines(), error.into()))?;
            if let Some(position) = names.iter().position(|name| *name == attribute.key.0) {
                let value = attribute.normalized_value(XmlVersion::Explicit1_0);
                values[position] = Some(value.map_err(|error| failure(self.lines(), error))?);
            }
        }
        Ok(values)
    }
}

fn failure(lines: &Lines, error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Io(error) => match std::sync::Arc::try_unwrap(error) {
            Ok(error) => Error::io(lines.place(), error),
            Err(error) => lines.error(error),
        },
        _ => lines.error(format!("invalid XML: {}", error.to_string().replace(char::is_control, " "))),
    }
}

/// A boolean as XML Schema or Python spells it.
pub(super) fn flag(text: &str) -> Option<bool> {
    match text.trim() {
        "0" => Some(false),
        "1" => Some(true),
        word => boolean(word),
    }
}

/// The value of the attribute `name`, which is declared to be of a type. Types that are not known are text.
pub(super) fn typed_value(name: &str, kind: &str, text: &str) -> Result<Property, String> {
    let bare = text.trim();
    let value = match kind {
        "boolean" => flag(bare).map(Property::Bool),
        "byte" | "short" | "int" | "integer" | "long" => bare.parse().ok().map(Property::Int),
        "float" | "double" | "bigdecimal" => bare.parse().ok().map(Property::Float),
        "json" => Some(serde_json::from_str(text).map_or_else(|_| text.into(), property)),
        _ => Some(text.into()),
    };
    let value = if bare.is_empty() { value.or(Some(Property::Null)) } else { value };
    value.ok_or_else(|| format!("{} is declared as {kind}, but holds {}", shown(name), shown(bare)))
}
