//! Errors as codes, and the checks at the border.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use hassedb::{Error, ErrorKind, Result};

/// How a call ended. After any but `HASSE_STATUS_OK`, `hasse_error` gives the message.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HasseStatus {
    /// It succeeded.
    Ok = 0,
    /// The text is not a statement.
    Syntax = 1,
    /// Something does not exist or makes no sense, or a needed pointer is null.
    Invalid = 2,
    /// A value has the wrong type or range.
    Value = 3,
    /// A stated limit was passed.
    Limit = 4,
    /// A file could not be imported or exported.
    File = 5,
    /// Another process holds the database.
    Locked = 6,
    /// The stored data is damaged.
    Damaged = 7,
    /// The database could not be opened, read or written.
    Storage = 8,
    /// `hasse_interrupt` was called.
    Cancelled = 9,
    /// The time allowed ran out.
    Timeout = 10,
    /// A fault in HasseDB itself.
    Internal = 11,
}

thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());

/// The message of this thread's last failure. It lasts until the thread's next one.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_error() -> *const c_char {
    MESSAGE.with_borrow(|message| message.as_ptr())
}

/// Runs the body of an entry point.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> HasseStatus {
    let (status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return HasseStatus::Ok,
        Ok(Err(error)) => (status_of(error.kind()), error.to_string()),
        Err(_) => (HasseStatus::Internal, "a fault in HasseDB; standard error has the details".into()),
    };
    MESSAGE.set(c_text(&message));
    status
}

fn status_of(kind: ErrorKind) -> HasseStatus {
    match kind {
        ErrorKind::Syntax => HasseStatus::Syntax,
        ErrorKind::Invalid => HasseStatus::Invalid,
        ErrorKind::Value => HasseStatus::Value,
        ErrorKind::Limit => HasseStatus::Limit,
        ErrorKind::File | ErrorKind::ClosedPipe => HasseStatus::File,
        ErrorKind::Locked => HasseStatus::Locked,
        ErrorKind::Damaged => HasseStatus::Damaged,
        ErrorKind::Storage | ErrorKind::Outdated => HasseStatus::Storage,
        ErrorKind::Cancelled => HasseStatus::Cancelled,
        ErrorKind::Timeout => HasseStatus::Timeout,
        _ => HasseStatus::Internal,
    }
}

/// Text for C, with any zero byte spelt out.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::invalid(format!("`{name}` is null")))
}

pub(crate) unsafe fn optional_text<'a>(text: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: the caller passes null or a terminated string that lasts through the call.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| Error::value(format!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: as above.
    required(unsafe { optional_text(text, name) }?, name)
}

pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: the caller passes null or `count` items that last through the call.
    required((!items.is_null()).then(|| unsafe { std::slice::from_raw_parts(items, count) }), name)
}
