//! Parquet files as tables.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hassedb_graph::{Column, Monitor, Property, Unit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::inference::Kind;
use super::{Table, json};
use crate::Error;
use crate::files::{Expansion, Member};

/// Rows are numbered from 1 in place of lines. `is_exact` tells the columns that are kept as text.
pub(super) fn read(
    file: File,
    member: &Member,
    is_exact: &dyn Fn(&str) -> bool,
    monitor: &Monitor,
) -> Result<Table, Error> {
    let place = member.place();
    monitor.start(format!("reading {place}"), Unit::Bytes, 0);
    // The library panics on some damaged files, and on types that it cannot convert.
    catch_unwind(AssertUnwindSafe(|| rows(file, member, is_exact, monitor))).unwrap_or_else(|_| {
        Err(Error::in_file(&place, "the file is damaged, or has a type that is not read"))
    })
}

fn rows(
    file: File,
    member: &Member,
    is_exact: &dyn Fn(&str) -> bool,
    monitor: &Monitor,
) -> Result<Table, Error> {
    let place = &member.place();
    let too_large = |cause| Error::in_file(place, cause);
    let failed = |error| Error::in_file(place, error);
    let reader = SerializedFileReader::new(file).map_err(failed)?;
    // Pages are compressed, and within them runs and dictionaries let a few bytes stand for many values.
    let (mut declared, mut decoded) = (Expansion::of(member.size), Expansion::of(member.size));
    for chunk in reader.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        declared
            .spend(chunk.uncompressed_size().max(chunk.num_values()).cast_unsigned())
            .map_err(too_large)?;
    }
    let fields = reader.metadata().file_metadata().schema().get_fields();
    let exact: Vec<_> = fields.iter().map(|field| is_exact(field.name())).collect();
    let columns = fields.iter().map(|field| (field.name().to_owned(), Column::default())).collect();
    let mut table = Table { columns, ..Table::default() };
    for (position, row) in reader.get_row_iter(None).map_err(failed)?.enumerate() {
        monitor.check()?;
        let row = row.map_err(failed)?;
        for (((_, column), &exact), (_, field)) in
            table.columns.iter_mut().zip(&exact).zip(row.get_column_iter())
        {
            let value = property(field);
            decoded
                .spend((value.size_in_memory() - size_of::<Property>() + size_of::<i64>()) as u64)
                .map_err(too_large)?;
            column.set(position, if exact { Kind::Text.parse(&value.to_string()) } else { value });
        }
        table.lines.push(position as u64 + 1);
    }
    Ok(table)
}

/// Dates, decimals and nested records become text.
fn property(field: &Field) -> Property {
    match *field {
        Field::Null => Property::Null,
        Field::Bool(flag) => flag.into(),
        Field::Byte(number) => i64::from(number).into(),
        Field::Short(number) => i64::from(number).into(),
        Field::Int(number) => number.into(),
        Field::Long(number) => number.into(),
        Field::UByte(number) => i64::from(number).into(),
        Field::UShort(number) => i64::from(number).into(),
        Field::UInt(number) => number.into(),
        Field::ULong(number) => Property::name(&number.to_string()),
        Field::Float16(number) => number.to_f64().into(),
        Field::Float(number) => number.into(),
        Field::Double(number) => number.into(),
        Field::Str(ref text) => text.as_str().into(),
        Field::ListInternal(ref list) => json::list(list.elements().iter().map(property).collect()),
        _ => field.to_string().into(),
    }
}
