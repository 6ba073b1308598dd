//! Checks the value that is given for an option.

use encoding_rs::Encoding;
use hassedb_graph::{Parallel, Property, did_you_mean};

use crate::error::shown;
use crate::{Error, Options, graphs, rows};

impl Options {
    /// Sets an option, after checking the value.
    pub fn set(&mut self, name: &str, value: &Property) -> Result<(), Error> {
        let given = Given { name, value };
        match name.to_ascii_lowercase().as_str() {
            "format" => self.format = Some(given.format()?),
            "directed" => self.directed = Some(given.flag()?),
            "parallel" => {
                self.parallel = Some(given.choice([("keep", Parallel::Keep), ("merge", Parallel::Merge)])?);
            }
            "as" => self.as_patterns = given.choice([("patterns", true)])?,
            "encoding" => self.encoding = Some(given.encoding()?),
            "delimiter" => self.delimiter = Some(given.delimiter()?),
            "decimal" => self.decimal_comma = Some(given.choice([(".", false), (",", true)])?),
            "header" => self.header = Some(given.flag()?),
            "columns" => self.columns = Some(given.names()?),
            "text" => self.text = given.names()?,
            "quotes" => self.quotes = Some(given.flag()?),
            "source" => self.source = Some(given.text()?),
            "target" => self.target = Some(given.text()?),
            "label" => self.label = Some(given.text()?),
            "graph" => self.graph = Some(given.text()?),
            "nodes" => self.nodes = Some(given.text()?),
            "node_key" => self.node_key = Some(given.text()?),
            "node_label" => self.node_label = Some(given.text()?),
            "smiles" => self.smiles = Some(given.text()?),
            "smarts" => self.smarts = Some(given.text()?),
            "member" => self.member = Some(given.text()?),
            "plot" => self.barcode = given.choice([("diagram", false), ("barcode", true)])?,
            "overwrite" => self.overwrite = given.flag()?,
            _ => {
                let hint = did_you_mean(name, Self::READ_GRAPHS.iter().chain(Self::WRITE));
                return Err(Error::new(format!("there is no option {}{hint}", shown(name))));
            }
        }
        Ok(())
    }
}

struct Given<'a> {
    name: &'a str,
    value: &'a Property,
}

impl Given<'_> {
    fn expected(&self, what: &str) -> Error {
        let (kind, value) = (self.value.type_name(), shown(&self.value.to_string()));
        Error::new(format!("`{}` must be {what}, not the {kind} {value}", self.name))
    }

    fn flag(&self) -> Result<bool, Error> {
        match self.value {
            Property::Bool(flag) => Ok(*flag),
            _ => Err(self.expected("true or false")),
        }
    }

    fn text(&self) -> Result<String, Error> {
        match self.value {
            Property::Text(text) => Ok(text.to_string()),
            _ => Err(self.expected("text in quotes")),
        }
    }

    fn names(&self) -> Result<Vec<String>, Error> {
        match self.value {
            Property::Text(text) => Ok(text.split(',').map(|name| name.trim().to_owned()).collect()),
            Property::List(items) if !items.is_empty() => {
                items.iter().map(|value| Given { value, ..*self }.text()).collect()
            }
            _ => Err(self.expected("a list of names, such as ['id', 'class']")),
        }
    }

    fn delimiter(&self) -> Result<u8, Error> {
        match self.text()?.as_bytes() {
            b"\t" | b"\\t" | b"tab" => Ok(b'\t'),
            b" " | b"space" => Ok(b' '),
            &[mark] if mark.is_ascii_punctuation() && mark != b'"' => Ok(mark),
            _ => Err(self.expected("one punctuation mark, 'tab' or 'space'")),
        }
    }

    fn choice<T, const N: usize>(&self, choices: [(&str, T); N]) -> Result<T, Error> {
        let typed = self.text()?;
        let words = choices.each_ref().map(|(word, _)| format!("'{word}'")).join(" or ");
        let chosen = choices.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(&typed));
        chosen.map(|(_, value)| value).ok_or_else(|| self.expected(&words))
    }

    fn encoding(&self) -> Result<&'static Encoding, Error> {
        Encoding::for_label_no_replacement(self.text()?.as_bytes())
            .ok_or_else(|| self.expected("the name of an encoding, such as 'windows-1252' or 'shift_jis'"))
    }

    fn format(&self) -> Result<&'static str, Error> {
        let typed = self.text()?;
        let mut known: Vec<_> = graphs::format_names().chain(rows::format_names()).collect();
        known.sort_unstable();
        known.dedup();
        known.iter().copied().find(|name| name.eq_ignore_ascii_case(&typed)).ok_or_else(|| {
            let mut hint = did_you_mean(&typed, &known);
            if hint.is_empty() {
                hint = format!("; the formats are {}", known.join(", "));
            }
            Error::new(format!("there is no format {}{hint}", shown(&typed)))
        })
    }
}
