use std::marker::PhantomData;

use crate::error::check;
use crate::view::Array;
use crate::{ffi, Element, Result, Stream, View, ViewMut};

/// The options of [`bincount`] and [`histogram`], which can be run many times.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Bins<'a> {
    weights: Option<Array>,
    flags: u64,
    stream: Stream,
    borrowed: PhantomData<&'a ()>,
}

impl<'a> Bins<'a> {
    /// Counts, as `i64`, on the default stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives each bin the sum of these, broadcast to the input. The output's type is that of the sum.
    pub fn weights<W: Element>(self, weights: impl Into<View<'a, W>>) -> Self {
        Self { weights: Some(weights.into().0), ..self }
    }

    /// Gives the true sum of the weights, rounded once.
    pub fn exact(self, on: bool) -> Self {
        Self { flags: ffi::with_flag(self.flags, ffi::WF_EXACT, on), ..self }
    }

    /// Runs on this stream.
    pub fn stream(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    /// [`bincount`], with these options.
    pub fn bincount<'b, L: Element, R: Element>(
        &self,
        labels: impl Into<View<'b, L>>,
        output: impl Into<ViewMut<'b, R>>,
    ) -> Result<()> {
        let (labels, output) = (labels.into().0, output.into().0);
        // SAFETY: Each array is borrowed, the output exclusively, and the library checks all else.
        self.lend(|options| unsafe { ffi::wf_bincount(&labels.raw(), &output.raw(), options) })
    }

    /// [`histogram`], with these options.
    pub fn histogram<'b, T: Element, E: Element, R: Element>(
        &self,
        input: impl Into<View<'b, T>>,
        edges: impl Into<View<'b, E>>,
        output: impl Into<ViewMut<'b, R>>,
    ) -> Result<()> {
        let (input, edges, output) = (input.into().0, edges.into().0, output.into().0);
        // SAFETY: Each array is borrowed, the output exclusively, and the library checks all else.
        self.lend(|options| unsafe { ffi::wf_histogram(&input.raw(), &edges.raw(), &output.raw(), options) })
    }

    /// Gives `call` the options in C's form, whose pointers are valid while it runs.
    fn lend(&self, call: impl FnOnce(&ffi::wf_bin_options) -> i32) -> Result<()> {
        let weights = self.weights.as_ref().map(Array::raw);
        check(call(&ffi::wf_bin_options {
            size: size_of::<ffi::wf_bin_options>(),
            stream: self.stream.as_raw(),
            weights: ffi::pointer(&weights),
            flags: self.flags,
            workspace: ffi::NO_WORKSPACE,
            dry_run: std::ptr::null_mut(),
        }))
    }
}

/// Element k of `output` gets the number of integer labels that equal k. Other labels are left out.
pub fn bincount<'a, L: Element>(
    labels: impl Into<View<'a, L>>,
    output: impl Into<ViewMut<'a, i64>>,
) -> Result<()> {
    Bins::new().bincount(labels, output)
}

/// Element k of `output` gets the number of values from `edges[k]` up to, but without, `edges[k + 1]`. The
/// last bin includes its upper edge. NaN is in no bin.
pub fn histogram<'a, T: Element, E: Element>(
    input: impl Into<View<'a, T>>,
    edges: impl Into<View<'a, E>>,
    output: impl Into<ViewMut<'a, i64>>,
) -> Result<()> {
    Bins::new().histogram(input, edges, output)
}

/// Checks that `edges` never fall and are not NaN, and waits. Calls on the CPU do so themselves.
pub fn check_edges<'a, E: Element>(edges: impl Into<View<'a, E>>, stream: Stream) -> Result<()> {
    let edges = edges.into();
    // SAFETY: The array is borrowed.
    check(unsafe { ffi::wf_check_edges(&edges.0.raw(), stream.as_raw()) })
}
