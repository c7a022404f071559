use std::marker::PhantomData;

use crate::error::check;
use crate::view::Array;
use crate::{ffi, Element, Result, Stream, View, ViewMut};

/// What a [`Scan`] works out. Element i has the bits of the reduction of elements 0 to i.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScanOp {
    CumulativeSum = 1,
    CumulativeProd,
    CumulativeMin,
    CumulativeMax,
}

/// A scan with its options, which can be run many times.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Scan<'a> {
    op: ScanOp,
    axis: Option<i32>,
    offsets: Option<Array>,
    keys: Option<Array>,
    flags: u64,
    stream: Stream,
    borrowed: PhantomData<&'a ()>,
}

impl<'a> Scan<'a> {
    /// Inclusive and forwards, on the default stream.
    pub fn new(op: ScanOp) -> Self {
        Self {
            op,
            axis: None,
            offsets: None,
            keys: None,
            flags: 0,
            stream: Stream::default(),
            borrowed: PhantomData,
        }
    }

    /// Along this axis, which must be given if there are several and no offsets or keys.
    pub fn axis(self, axis: i32) -> Self {
        Self { axis: Some(axis), ..self }
    }

    /// m + 1 values of `i32` or `i64` that cut axis 0 into m segments.
    pub fn offsets<I: Element>(self, offsets: impl Into<View<'a, I>>) -> Self {
        Self { offsets: Some(offsets.into().0), ..self }
    }

    /// One for each index of axis 0. The scan restarts where a key differs from the one before.
    pub fn keys<K: Element>(self, keys: impl Into<View<'a, K>>) -> Self {
        Self { keys: Some(keys.into().0), ..self }
    }

    /// Moves the results a place, starting from the identity.
    pub fn exclusive(self, on: bool) -> Self {
        self.flag(ffi::WF_EXCLUSIVE, on)
    }

    /// Scans from the last element to the first.
    pub fn reverse(self, on: bool) -> Self {
        self.flag(ffi::WF_REVERSE, on)
    }

    /// Starts from the identity and keeps the last result too, so the output is one longer.
    pub fn include_initial(self, on: bool) -> Self {
        self.flag(ffi::WF_INCLUDE_INITIAL, on)
    }

    /// Runs on this stream.
    pub fn stream(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    /// Writes to `output`, whose type is the result type.
    pub fn run<'b, T: Element, R: Element>(
        &self,
        input: impl Into<View<'b, T>>,
        output: impl Into<ViewMut<'b, R>>,
    ) -> Result<()> {
        self.write(&input.into().0, &output.into().0)
    }

    /// Replaces the values with their scan.
    pub fn run_in_place<'b, T: Element>(&self, values: impl Into<ViewMut<'b, T>>) -> Result<()> {
        let values = values.into().0;
        self.write(&values, &values)
    }

    fn flag(self, flag: u64, on: bool) -> Self {
        Self { flags: ffi::with_flag(self.flags, flag, on), ..self }
    }

    fn write(&self, input: &Array, output: &Array) -> Result<()> {
        let [offsets, keys] = [&self.offsets, &self.keys].map(|array| array.as_ref().map(Array::raw));
        let options = ffi::wf_scan_options {
            size: size_of::<ffi::wf_scan_options>(),
            stream: self.stream.as_raw(),
            axis: ffi::pointer(&self.axis),
            offsets: ffi::pointer(&offsets),
            keys: ffi::pointer(&keys),
            flags: self.flags,
            workspace: ffi::NO_WORKSPACE,
            dry_run: std::ptr::null_mut(),
        };
        // SAFETY: Each array is borrowed, the output exclusively, and the library checks all else.
        check(unsafe { ffi::wf_scan(self.op as i32, &input.raw(), &output.raw(), &options) })
    }
}
