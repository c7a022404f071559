use std::ptr::null;

use crate::buffer::fetch;
use crate::error::check;
use crate::view::{Array, Scalar};
use crate::{ffi, Element, Groups, Result, Stream, View, ViewMut};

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
    begins: Option<Array>,
    ends: Option<Array>,
    by: Option<Array>,
    group_count: usize,
    groups: Option<&'a Groups>,
    weights: Option<Array>,
    mask: Option<Array>,
    empty: Option<Scalar>,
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
            begins: None,
            ends: None,
            by: None,
            group_count: 0,
            groups: None,
            weights: None,
            mask: None,
            empty: None,
            correction: 0.0,
            flags: 0,
            stream: Stream::default(),
        }
    }

    /// Over these axes only. Negative ones count from the last.
    pub fn axes(self, axes: &'a [i32]) -> Self {
        Self { axes: Some(axes), ..self }
    }

    /// The second input of [`Reduction::Dot`]. The two broadcast together, and their types may differ if one
    /// is a float.
    pub fn with<T: Element>(self, partner: impl Into<View<'a, T>>) -> Self {
        Self { partner: Some(partner.into().0), ..self }
    }

    /// m + 1 values of `i32` or `i64` that cut one axis, by default 0, into m segments.
    pub fn offsets<I: Element>(self, offsets: impl Into<View<'a, I>>) -> Self {
        Self { offsets: Some(offsets.into().0), ..self }
    }

    /// In place of offsets, m values each. Window i is the indices from `begins[i]` up to, but without,
    /// `ends[i]`. Windows may overlap and leave gaps.
    pub fn windows<I: Element>(self, begins: impl Into<View<'a, I>>, ends: impl Into<View<'a, I>>) -> Self {
        Self { begins: Some(begins.into().0), ends: Some(ends.into().0), ..self }
    }

    /// Integer labels with the shape of the reduced axes, which by default are the leading ones. Result k
    /// reduces the values with label k, in their order. A label that has no result leaves its value out.
    pub fn by<L: Element>(self, labels: impl Into<View<'a, L>>) -> Self {
        Self { by: Some(labels.into().0), ..self }
    }

    /// The number of groups for [`by`](Self::by), which the output must match. The default, 0, takes it from
    /// the output.
    pub fn group_count(self, group_count: usize) -> Self {
        Self { group_count, ..self }
    }

    /// In place of [`by`](Self::by), labels that are sorted already. The axes default to 0.
    pub fn groups(self, groups: &'a Groups) -> Self {
        Self { groups: Some(groups), ..self }
    }

    /// Weights for [`Reduction::Sum`] and [`Reduction::Mean`]. They broadcast to the input, and may be of
    /// another float type.
    pub fn weights<W: Element>(self, weights: impl Into<View<'a, W>>) -> Self {
        Self { weights: Some(weights.into().0), ..self }
    }

    /// The result for an output that has no values. It is converted to the result type.
    pub fn empty<T: Element>(self, value: T) -> Self {
        Self { empty: Some(Scalar::new(value)), ..self }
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
    /// removed or kept as 1. With segments, windows or groups, the first of those axes has an entry for each.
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
        let [offsets, begins, ends, by, weights, mask] =
            [&self.offsets, &self.begins, &self.ends, &self.by, &self.weights, &self.mask]
                .map(|array| array.as_ref().map(Array::raw));
        let sorted =
            self.groups.map(|groups| [groups.order(), groups.offsets()].map(|part| View::from(part).0));
        let sorted = sorted.as_ref().map(|arrays| arrays.each_ref().map(Array::raw));
        let groups = sorted.as_ref().map(|[order, offsets]| ffi::wf_groups { order, offsets });
        let empty = self.empty.as_ref().map(Scalar::raw);
        let options = ffi::wf_reduce_options {
            axes: self.axes.map_or(null(), <[i32]>::as_ptr),
            axis_count: self.axes.map_or(0, |axes| axes.len() as i64),
            offsets: ffi::pointer(&offsets),
            r#where: ffi::pointer(&mask),
            flags: self.flags,
            by: ffi::pointer(&by),
            group_count: self.group_count.try_into().unwrap_or(i64::MAX),
            groups: ffi::pointer(&groups),
            begins: ffi::pointer(&begins),
            ends: ffi::pointer(&ends),
            weights: ffi::pointer(&weights),
            empty: ffi::pointer(&empty),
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
        by: null(),
        group_count: 0,
        groups: null(),
        begins: null(),
        ends: null(),
        weights: null(),
        empty: null(),
        ord: null(),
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

/// The same for windows, which must lie between 0 and `length` and not end before they begin.
pub fn check_windows<'a, I: Element>(
    begins: impl Into<View<'a, I>>,
    ends: impl Into<View<'a, I>>,
    length: usize,
    stream: Stream,
) -> Result<()> {
    let (begins, ends) = (begins.into().0, ends.into().0);
    // SAFETY: The arrays are borrowed.
    check(unsafe { ffi::wf_check_windows(&begins.raw(), &ends.raw(), length as i64, stream.as_raw()) })
}
