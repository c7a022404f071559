use std::ptr::null;

use crate::buffer::fetch;
use crate::error::check;
use crate::view::Array;
use crate::{ffi, Element, Result, Stream, View, ViewMut};

/// What a [`Reduce`] works out. Each is described at the function of its name.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    Sum = 1,
    Prod,
    Min,
    Max,
    Minmax,
    Argmin,
    Argmax,
    Mean,
    Var,
    Std,
    SumOfSquares,
    Dot,
    Norm,
    Logsumexp,
    All,
    Any,
    CountNonzero,
}

/// A reduction with its options, which can be run many times.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Reduce<'a> {
    op: Reduction,
    axes: Option<&'a [i32]>,
    partner: Option<Array>,
    offsets: Option<Array>,
    mask: Option<Array>,
    correction: f64,
    flags: u64,
    stream: Stream,
}

impl<'a> Reduce<'a> {
    /// Over every axis, on the default stream.
    pub fn new(op: Reduction) -> Self {
        Self {
            op,
            axes: None,
            partner: None,
            offsets: None,
            mask: None,
            correction: 0.0,
            flags: 0,
            stream: Stream::default(),
        }
    }

    /// Over these axes only. Negative ones count from the last.
    pub fn axes(self, axes: &'a [i32]) -> Self {
        Self { axes: Some(axes), ..self }
    }

    /// The second input of [`Reduction::Dot`].
    pub fn with<T: Element>(self, partner: impl Into<View<'a, T>>) -> Self {
        Self { partner: Some(partner.into().0), ..self }
    }

    /// m + 1 values of `i32` or `i64` that cut axis 0 into m segments.
    pub fn offsets<I: Element>(self, offsets: impl Into<View<'a, I>>) -> Self {
        Self { offsets: Some(offsets.into().0), ..self }
    }

    /// Leaves out the values at which `mask`, broadcast to the input, is false. Other languages say `where`.
    pub fn mask(self, mask: impl Into<View<'a, bool>>) -> Self {
        Self { mask: Some(mask.into().0), ..self }
    }

    /// Leaves NaN out.
    pub fn skip_nan(self, on: bool) -> Self {
        Self { flags: ffi::with_flag(self.flags, ffi::WF_SKIP_NAN, on), ..self }
    }

    /// Gives the true result, rounded once.
    pub fn exact(self, on: bool) -> Self {
        Self { flags: ffi::with_flag(self.flags, ffi::WF_EXACT, on), ..self }
    }

    /// [`Reduction::Var`] and [`Reduction::Std`] divide by the count less this.
    pub fn correction(self, correction: f64) -> Self {
        Self { correction, ..self }
    }

    /// Runs on this stream.
    pub fn stream(self, stream: Stream) -> Self {
        Self { stream, ..self }
    }

    /// Writes to `output`, whose type is the result type. It has the input's shape, with the reduced axes
    /// removed or kept as 1.
    pub fn run<'b, T: Element, R: Element>(
        &self,
        input: impl Into<View<'b, T>>,
        output: impl Into<ViewMut<'b, R>>,
    ) -> Result<()> {
        self.write(&input.into().0, [output.into().0])
    }

    /// The same for [`Reduction::Minmax`].
    pub fn run_pair<'b, T: Element>(
        &self,
        input: impl Into<View<'b, T>>,
        least: impl Into<ViewMut<'b, T>>,
        greatest: impl Into<ViewMut<'b, T>>,
    ) -> Result<()> {
        self.write(&input.into().0, [least.into().0, greatest.into().0])
    }

    /// Waits for a result of no axes, of the type asked for.
    pub fn value<'b, T: Element, R: Element>(&self, input: impl Into<View<'b, T>>) -> Result<R> {
        self.values(&input.into().0).map(|[value]| value)
    }

    pub(crate) fn values<R: Element, const N: usize>(&self, input: &Array) -> Result<[R; N]> {
        fetch(input.device, self.stream, |outputs| self.write(input, outputs))
    }

    /// Gives `call` the inputs and the options in C's form, whose pointers are valid while it runs.
    pub(crate) fn lend(
        &self,
        input: &Array,
        call: impl FnOnce(&[ffi::wf_array], &ffi::wf_reduce_options) -> i32,
    ) -> Result<()> {
        let inputs = [input, self.partner.as_ref().unwrap_or(input)].map(Array::raw);
        let [offsets, mask] = [&self.offsets, &self.mask].map(|array| array.as_ref().map(Array::raw));
        let options = ffi::wf_reduce_options {
            axes: self.axes.map_or(null(), <[i32]>::as_ptr),
            axis_count: self.axes.map_or(0, |axes| axes.len() as i64),
            offsets: ffi::pointer(&offsets),
            r#where: ffi::pointer(&mask),
            flags: self.flags,
            ..plain_options(self.correction, self.stream)
        };
        check(call(&inputs[..1 + usize::from(self.partner.is_some())], &options))
    }

    fn write<const N: usize>(&self, input: &Array, outputs: [Array; N]) -> Result<()> {
        let outputs = outputs.each_ref().map(Array::raw);
        // SAFETY: Each array is borrowed, the outputs exclusively, and the library checks all else.
        self.lend(input, |inputs, options| unsafe {
            ffi::wf_reduce(
                self.op as i32,
                inputs.as_ptr(),
                inputs.len() as i32,
                outputs.as_ptr(),
                N as i32,
                options,
            )
        })
    }
}

pub(crate) fn plain_options(correction: f64, stream: Stream) -> ffi::wf_reduce_options {
    ffi::wf_reduce_options {
        size: size_of::<ffi::wf_reduce_options>(),
        stream: stream.as_raw(),
        axes: null(),
        axis_count: 0,
        offsets: null(),
        r#where: null(),
        correction,
        flags: 0,
        workspace: ffi::NO_WORKSPACE,
        dry_run: std::ptr::null_mut(),
    }
}

/// Checks that `offsets` rise from 0 to `length` and never fall, and waits. Calls on the CPU do so
/// themselves. On CUDA, bad offsets give meaningless results but stay within the arrays.
pub fn check_offsets<'a, I: Element>(
    offsets: impl Into<View<'a, I>>,
    length: usize,
    stream: Stream,
) -> Result<()> {
    let offsets = offsets.into();
    // SAFETY: The array is borrowed.
    check(unsafe { ffi::wf_check_offsets(&offsets.0.raw(), length as i64, stream.as_raw()) })
}
