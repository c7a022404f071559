use std::marker::PhantomData;
use std::ptr::null_mut;

use crate::buffer::fetch;
use crate::error::check;
use crate::reduce::plain_options;
use crate::view::Array;
use crate::{ffi, Buffer, Device, Element, Error, Reduce, Reduction, Result, Stream, View, ViewMut};

/// What an [`ExactSum`] keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExactKind {
    /// Rounds to a sum or a mean.
    Sums = 1,
    /// Rounds to a dot, a sum of squares or a norm.
    Products,
    /// Rounds to a sum, a mean, a variance, a standard deviation, a sum of squares or a norm.
    Moments,
    /// Rounds to a weighted mean.
    Weighted,
}

/// The unrounded sum of any number of values, which depends on neither their order nor their grouping. With
/// a shape, it is an array of those, which are its cells. On CUDA its work is ordered on its stream, and
/// only the calls that say so wait.
#[derive(Debug)]
pub struct ExactSum<T: Element> {
    words: Buffer<i64>,
    kind: ExactKind,
    shape: Vec<i64>,
    values: PhantomData<T>,
}

impl<T: Element> ExactSum<T> {
    /// An empty one on the CPU.
    pub fn new(kind: ExactKind) -> Result<Self> {
        Self::on(kind, Device::Cpu, Stream::default())
    }

    /// An empty one on `device`.
    pub fn on(kind: ExactKind, device: Device, stream: Stream) -> Result<Self> {
        Self::with_shape(kind, &[], device, stream)
    }

    /// An empty one on `device`, with a cell for each index of `shape`.
    pub fn with_shape(kind: ExactKind, shape: &[usize], device: Device, stream: Stream) -> Result<Self> {
        let shape: Vec<i64> = shape.iter().map(|&extent| extent.try_into().unwrap_or(i64::MAX)).collect();
        let mut count = 0;
        // SAFETY: The shape is borrowed, and the words are not read.
        check(unsafe { ffi::wf_exact_field_word_count(&Self::describe(kind, &shape), &mut count) })?;
        let words = Buffer::uninitialized(count as usize, device, stream)?;
        let mut sum = Self { words, kind, shape, values: PhantomData };
        sum.reset()?;
        Ok(sum)
    }

    /// What [`to_bytes`](Self::to_bytes) gave, in any language and on any device. Waits.
    pub fn from_bytes(bytes: &[u8], device: Device, stream: Stream) -> Result<Self> {
        let (mut stored, mut extents) = (Self::describe(ExactKind::Sums, &[]), [0; ffi::WF_MAX_RANK]);
        // SAFETY: The bytes are borrowed, and there is room for any shape.
        check(unsafe {
            ffi::wf_exact_field_describe(bytes.as_ptr(), bytes.len(), &mut stored, extents.as_mut_ptr())
        })?;
        let kind = [ExactKind::Sums, ExactKind::Products, ExactKind::Moments, ExactKind::Weighted]
            .into_iter()
            .find(|&kind| kind as i32 == stored.kind)
            .ok_or_else(|| {
                Error::invalid(format!("the stored state is of kind {}; use a newer crate", stored.kind))
            })?;
        let shape: Vec<usize> = extents[..stored.rank as usize].iter().map(|&each| each as usize).collect();
        let sum = Self::with_shape(kind, &shape, device, stream)?;
        // SAFETY: The bytes are borrowed, and nothing else has the words.
        check(unsafe { ffi::wf_exact_field_load(&sum.raw(), bytes.as_ptr(), bytes.len(), stream.as_raw()) })?;
        Ok(sum)
    }

    /// The stored form, which depends only on the values. Waits.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (sum, stream, mut size) = (self.raw(), self.words.stream().as_raw(), 0);
        // SAFETY: Without bytes, the call only sets the size.
        check(unsafe { ffi::wf_exact_field_save(&sum, null_mut(), 0, &mut size, stream) })?;
        let mut bytes = vec![0; size];
        // SAFETY: There are that many bytes, and the words are only read.
        check(unsafe { ffi::wf_exact_field_save(&sum, bytes.as_mut_ptr(), bytes.len(), &mut size, stream) })?;
        Ok(bytes)
    }

    /// What it keeps.
    pub fn kind(&self) -> ExactKind {
        self.kind
    }

    /// Its shape, which is empty for a single sum.
    pub fn shape(&self) -> Vec<usize> {
        self.shape.iter().map(|&extent| extent as usize).collect()
    }

    /// How many values it holds, in all its cells. Waits.
    pub fn count(&self) -> Result<u64> {
        Ok(self.counts()?.into_iter().fold(0, u64::wrapping_add))
    }

    /// How many values each cell holds, in row-major order. Waits.
    pub fn counts(&self) -> Result<Vec<u64>> {
        let (words, cells) = (self.words.to_vec()?, self.shape().iter().product::<usize>());
        let flags = if self.shape.is_empty() { 0 } else { words.len() / (cells + 1) };
        Ok(words[flags + ffi::WF_EXACT_COUNT_WORD * cells..][..cells].iter().map(|&n| n as u64).collect())
    }

    /// Empties it.
    pub fn reset(&mut self) -> Result<()> {
        // SAFETY: The words are borrowed exclusively.
        check(unsafe { ffi::wf_exact_field_reset(&self.raw(), self.words.stream().as_raw()) })
    }

    /// Adds every value, or for [`ExactKind::Products`] its square.
    pub fn add<'a>(&mut self, values: impl Into<View<'a, T>>) -> Result<()> {
        self.add_as(Reduce::new(Reduction::Sum), &values.into().0)
    }

    /// Gives each cell the values that `how` would reduce into it. Its axes, labels, segments, weights and
    /// mask apply, and its operation does not. Without any axes, one with a shape takes an array of that shape.
    pub fn add_with<'a>(&mut self, how: Reduce<'_>, values: impl Into<View<'a, T>>) -> Result<()> {
        self.add_as(how, &values.into().0)
    }

    /// Adds the values at which `mask`, broadcast to them, is true.
    pub fn add_where<'a>(
        &mut self,
        values: impl Into<View<'a, T>>,
        mask: impl Into<View<'a, bool>>,
    ) -> Result<()> {
        self.add_as(Reduce::new(Reduction::Sum).mask(mask), &values.into().0)
    }

    /// Adds the values that are not NaN.
    pub fn add_skipping_nan<'a>(&mut self, values: impl Into<View<'a, T>>) -> Result<()> {
        self.add_as(Reduce::new(Reduction::Sum).skip_nan(true), &values.into().0)
    }

    /// Adds the element-wise products of two arrays of one shape, for [`ExactKind::Products`].
    pub fn add_products<'a>(&mut self, x: impl Into<View<'a, T>>, y: impl Into<View<'a, T>>) -> Result<()> {
        self.add_as(Reduce::new(Reduction::Dot).with(y), &x.into().0)
    }

    /// Adds the values of `other`, which is of the same kind and shape, and on the same device.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        // SAFETY: These words are borrowed exclusively, and the others are only read.
        check(unsafe { ffi::wf_exact_field_merge(&self.raw(), &other.raw(), self.words.stream().as_raw()) })
    }

    /// Writes `op` of all the values so far to an array of its shape, on the same device. A variance
    /// divides by the count less `correction`, which for other results is 0.
    pub fn round<'a, R: Element>(
        &self,
        op: Reduction,
        correction: f64,
        output: impl Into<ViewMut<'a, R>>,
    ) -> Result<()> {
        self.write(&self.raw(), op, correction, &output.into().0)
    }

    /// The same without a shape, as a value of the type asked for. Waits.
    pub fn result<R: Element>(&self, op: Reduction, correction: f64) -> Result<R> {
        // Only the CPU can report words that are past the headroom.
        let mut words = self.words.to_vec()?;
        let copy = ffi::wf_exact_field { words: words.as_mut_ptr(), device: Device::Cpu.raw(), ..self.raw() };
        fetch(Device::Cpu, Stream::default(), |[output]| self.write(&copy, op, correction, &output))
            .map(|[value]| value)
    }

    fn write(&self, sum: &ffi::wf_exact_field, op: Reduction, correction: f64, output: &Array) -> Result<()> {
        let options = plain_options(correction, self.words.stream());
        // SAFETY: The words are only read, and the output is borrowed exclusively.
        check(unsafe { ffi::wf_exact_field_round(sum, op as i32, &output.raw(), &options) })
    }

    fn add_as(&mut self, how: Reduce<'_>, values: &Array) -> Result<()> {
        // SAFETY: The words are borrowed exclusively, and the arrays are only read.
        how.stream(self.words.stream()).lend(values, |inputs, options| unsafe {
            ffi::wf_exact_field_add(&self.raw(), inputs.as_ptr(), inputs.len() as i32, options)
        })
    }

    fn raw(&self) -> ffi::wf_exact_field {
        let (words, device) = (self.words.as_ptr().cast_mut(), self.words.device().raw());
        ffi::wf_exact_field { words, device, ..Self::describe(self.kind, &self.shape) }
    }

    fn describe(kind: ExactKind, shape: &[i64]) -> ffi::wf_exact_field {
        ffi::wf_exact_field {
            words: null_mut(),
            device: Device::Cpu.raw(),
            kind: kind as i32,
            dtype: T::DTYPE,
            rank: shape.len().try_into().unwrap_or(i32::MAX),
            shape: shape.as_ptr(),
        }
    }
}
