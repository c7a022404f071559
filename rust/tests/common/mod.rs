use warpfold::{ErrorKind, Result};

/// Asserts that a call failed with this kind of error, and that its message has `word`.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, word: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(word), "{error:?}");
}
