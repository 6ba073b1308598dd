//! The values of `$name`s.

use std::ffi::c_char;

use hassedb::{Parameters, Result, Value};

use crate::status::{array, guard, optional_text, required, text};
use crate::{HasseGraph, HasseStatus};

/// The values of a statement's `$name`s. Each is copied when it is set.
pub struct HasseParameters(pub(crate) Parameters);

/// No parameters yet.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_parameters_new() -> Box<HasseParameters> {
    HasseParameters(Parameters::new()).into()
}

/// Frees parameters.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_parameters_free(parameters: Option<Box<HasseParameters>>) {
    drop(parameters);
}

/// `name` is null or a terminated string.
unsafe fn set(
    parameters: Option<&mut HasseParameters>,
    name: *const c_char,
    value: Result<impl Into<Value>>,
) -> HasseStatus {
    guard(|| {
        // SAFETY: as required of the caller.
        let (name, value) = (unsafe { text(name, "name") }?, value?);
        let HasseParameters(all) = required(parameters, "parameters")?;
        *all = std::mem::take(all).with(name, value);
        Ok(())
    })
}

/// Sets `$name` to true or false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_set_bool(
    parameters: Option<&mut HasseParameters>,
    name: *const c_char,
    value: bool,
) -> HasseStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe { set(parameters, name, Ok(value)) }
}

/// Sets `$name` to an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_set_int(
    parameters: Option<&mut HasseParameters>,
    name: *const c_char,
    value: i64,
) -> HasseStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe { set(parameters, name, Ok(value)) }
}

/// Sets `$name` to a float.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_set_float(
    parameters: Option<&mut HasseParameters>,
    name: *const c_char,
    value: f64,
) -> HasseStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe { set(parameters, name, Ok(value)) }
}

/// Sets `$name` to text, or to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_set_text(
    parameters: Option<&mut HasseParameters>,
    name: *const c_char,
    value: *const c_char,
) -> HasseStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe { set(parameters, name, optional_text(value, "value")) }
}

/// Sets `$name` to a vector.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_set_vector(
    parameters: Option<&mut HasseParameters>,
    name: *const c_char,
    items: *const f64,
    count: usize,
) -> HasseStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe { set(parameters, name, array(items, count, "items")) }
}

/// Sets `$name` to a graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_set_graph(
    parameters: Option<&mut HasseParameters>,
    name: *const c_char,
    graph: Option<&HasseGraph>,
) -> HasseStatus {
    // SAFETY: the caller's pointers are null or valid.
    unsafe { set(parameters, name, required(graph, "graph").map(|graph| graph.0.clone())) }
}
