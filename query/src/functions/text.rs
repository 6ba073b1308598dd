//! Functions of text. Positions count characters from 0.

use hassedb_graph::Pulse;
use hassedb_search::SearchContext;

use super::{Function, check_generated};
use crate::{Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("to_string(x)", "any value as it prints", |a, _| Ok(printed(&a[0])?.into())),
    Function::new("lower(text)", "in small letters", lower),
    Function::new("upper(text)", "in capitals", upper),
    Function::new("to_lower(text)", "the same as `lower`", lower),
    Function::new("to_upper(text)", "the same as `upper`", upper),
    Function::new("trim(text)", "without white space at either end", |a, _| Ok(a[0].text()?.trim().into())),
    Function::new(
        "substring(text, start, length?)",
        "part of a text, by default to its end; the first character is 0",
        |a, _| {
            let length = a.get(2).map_or(Ok(usize::MAX), Value::get)?;
            Ok(a[0].text()?.chars().skip(a[1].get()?).take(length).collect::<String>().into())
        },
    ),
    Function::new("left(text, length)", "the first characters", |a, _| {
        Ok(a[0].text()?.chars().take(a[1].get()?).collect::<String>().into())
    }),
    Function::new("right(text, length)", "the last characters", |a, _| {
        let text = a[0].text()?;
        Ok(text.chars().skip(text.chars().count().saturating_sub(a[1].get()?)).collect::<String>().into())
    }),
    Function::new("replace(text, old, new)", "with every `old` replaced", |a, _| {
        let (text, old, new) = (a[0].text()?, a[1].text()?, a[2].text()?);
        check_generated(text.matches(old).count() as u128 * new.len() as u128)?;
        Ok(text.replace(old, new).into())
    }),
    Function::new(
        "split(text, separator)",
        "the list of parts; with '', of characters",
        |a, &SearchContext { monitor, .. }| {
            let (text, separator) = (a[0].text()?, a[1].text()?);
            // A part takes about the memory of two values, and the list is copied once.
            let _parts = monitor.reserve(3 * size_of::<Value>() * text.matches(separator).count())?;
            let mut pulse = Pulse::new(monitor);
            let parts = text.split(separator).filter(|part| !(separator.is_empty() && part.is_empty()));
            parts.map(|part| Ok(pulse.step(1).map(|()| part)?)).collect()
        },
    ),
    Function::new(
        "join(list, separator)",
        "the items as one text, without the nulls",
        |a, &SearchContext { monitor, .. }| {
            let (items, separator) = (a[0].items()?, a[1].text()?);
            let (mut joined, mut pulse) = (String::new(), Pulse::new(monitor));
            for (position, item) in items.iter().filter(|item| !item.is_null()).enumerate() {
                pulse.step(1)?;
                joined += if position == 0 { "" } else { separator };
                joined += &printed(item)?;
                check_generated(joined.len() as u128)?;
            }
            Ok(joined.into())
        },
    ),
];

pub(super) fn printed(value: &Value) -> Result<String> {
    Ok(value.printable()?.to_string())
}

fn lower(arguments: &[Value], _: &SearchContext<'_>) -> Result<Value> {
    Ok(arguments[0].text()?.to_lowercase().into())
}

fn upper(arguments: &[Value], _: &SearchContext<'_>) -> Result<Value> {
    Ok(arguments[0].text()?.to_uppercase().into())
}
