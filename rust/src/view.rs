use std::ffi::c_void;
use std::marker::PhantomData;

use crate::{ffi, Device, Element, Error, Result};

/// A view without its element type or lifetime.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Array {
    data: *mut c_void,
    dtype: i32,
    pub device: Device,
    rank: usize,
    shape: [i64; ffi::WF_MAX_RANK],
    strides: [i64; ffi::WF_MAX_RANK],
}

// SAFETY: Alone it reaches no memory, and each owner borrows the elements as a slice of them would.
unsafe impl Send for Array {}
// SAFETY: The same.
unsafe impl Sync for Array {}

impl Array {
    pub fn line<T: Element>(data: *const T, length: usize, device: Device) -> Self {
        let (mut shape, strides) = ([0; ffi::WF_MAX_RANK], [1; ffi::WF_MAX_RANK]);
        shape[0] = length as i64;
        Self { data: data.cast_mut().cast(), dtype: T::DTYPE, device, rank: 1, shape, strides }
    }

    /// The first element alone, with no axes.
    pub fn scalar(self) -> Self {
        Self { rank: 0, ..self }
    }

    /// The number of elements, or `usize::MAX` if that overflows.
    pub fn size(&self) -> usize {
        self.shape[..self.rank].iter().fold(1, |size, &extent| size.saturating_mul(extent as usize))
    }

    fn strided<T: Element>(
        data: *const T,
        shape: &[usize],
        strides: &[isize],
        device: Device,
    ) -> Result<Self> {
        let rank = shape.len();
        if rank > ffi::WF_MAX_RANK
            || strides.len() != rank
            || shape.iter().any(|&extent| extent > i64::MAX as usize)
        {
            return Err(Error::invalid(format!(
                "shape {shape:?} and strides {strides:?} make no array; give up to {} axes, each shorter \
                 than 2^63 and with a stride",
                ffi::WF_MAX_RANK
            )));
        }
        let mut array = Self { rank, ..Self::line(data, 0, device) };
        for axis in 0..rank {
            (array.shape[axis], array.strides[axis]) = (shape[axis] as i64, strides[axis] as i64);
        }
        Ok(array)
    }

    /// Lays axes over the `length` elements at `data`, with index (0, 0, ...) at element `origin`.
    fn within<T: Element>(
        data: *const T,
        length: usize,
        origin: usize,
        shape: &[usize],
        strides: &[isize],
        device: Device,
    ) -> Result<Self> {
        let (mut lowest, mut highest) = (origin as i128, origin as i128);
        for (&extent, &stride) in shape.iter().zip(strides) {
            let reach = (extent as i128 - 1) * stride as i128;
            lowest = lowest.saturating_add(reach.min(0));
            highest = highest.saturating_add(reach.max(0));
        }
        if !shape.contains(&0) && (lowest < 0 || highest >= length as i128) {
            return Err(Error::invalid(format!(
                "shape {shape:?} with strides {strides:?} reaches elements {lowest} to {highest}, but there \
                 are {length}; keep it within them"
            )));
        }
        Self::strided(data.wrapping_add(origin), shape, strides, device)
    }

    /// Gives the `length` elements at `data` a shape, in row-major order.
    pub fn packed<T: Element>(
        data: *const T,
        length: usize,
        shape: &[usize],
        device: Device,
    ) -> Result<Self> {
        let mut strides = vec![0; shape.len()];
        let mut size = 1usize;
        for (stride, &extent) in strides.iter_mut().zip(shape).rev() {
            *stride = size.try_into().unwrap_or(0);
            size = size.saturating_mul(extent);
        }
        if size != length {
            return Err(Error::invalid(format!(
                "shape {shape:?} does not hold the {length} values given; use one that does"
            )));
        }
        Self::strided(data, shape, &strides, device)
    }

    /// It points into `self`.
    pub fn raw(&self) -> ffi::wf_array {
        ffi::wf_array {
            data: self.data,
            device: self.device.raw(),
            dtype: self.dtype,
            rank: self.rank as i32,
            shape: self.shape.as_ptr(),
            strides: self.strides.as_ptr(),
        }
    }
}

/// One value of any element type, in the CPU's memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalar {
    bits: u64,
    dtype: i32,
}

impl Scalar {
    pub fn new<T: Element>(value: T) -> Self {
        let mut bits = 0u64;
        // SAFETY: No element is larger or more strictly aligned than a `u64`, and none has padding.
        unsafe { std::ptr::from_mut(&mut bits).cast::<T>().write(value) };
        Self { bits, dtype: T::DTYPE }
    }

    /// An array of no axes, which points into `self`.
    pub fn raw(&self) -> ffi::wf_array {
        ffi::wf_array {
            data: std::ptr::from_ref(&self.bits).cast_mut().cast(),
            device: Device::Cpu.raw(),
            dtype: self.dtype,
            rank: 0,
            shape: std::ptr::null(),
            strides: std::ptr::null(),
        }
    }
}

/// An array to read, on any device. A slice, array, vector or [`Buffer`](crate::Buffer) converts to one axis.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T>(pub(crate) Array, PhantomData<&'a [T]>);

/// An array to write. A call refuses one whose elements overlap each other.
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(crate) Array, PhantomData<&'a mut [T]>);

macro_rules! constructors {
    ($view:ident, $pointer:ty, $as_pointer:ident $(, $mutable:tt)?) => {
        impl<'a, T: Element> $view<'a, T> {
            /// All of `values`, in row-major order.
            pub fn new(values: &'a $($mutable)? [T], shape: &[usize]) -> Result<Self> {
                Array::packed(values.$as_pointer(), values.len(), shape, Device::Cpu).map(Self::of)
            }

            /// Index (0, 0, ...) is `values[origin]`. Strides count elements, and may have any sign.
            pub fn with_strides(
                values: &'a $($mutable)? [T], origin: usize, shape: &[usize], strides: &[isize],
            ) -> Result<Self> {
                Array::within(values.$as_pointer(), values.len(), origin, shape, strides, Device::Cpu)
                    .map(Self::of)
            }

            /// Memory on any device, with index (0, 0, ...) at `data`.
            ///
            /// # Safety
            /// Each element must be a valid `T` on `device`, borrowed as by a slice for `'a`. On CUDA that
            /// must go on until the stream has run the calls that were given the view.
            pub unsafe fn from_raw_parts(
                data: $pointer, shape: &[usize], strides: &[isize], device: Device,
            ) -> Result<Self> {
                Array::strided(data, shape, strides, device).map(Self::of)
            }

            /// Where the elements live.
            pub fn device(&self) -> Device {
                self.0.device
            }

            pub(crate) fn of(array: Array) -> Self {
                Self(array, PhantomData)
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? [T]> for $view<'a, T> {
            fn from(values: &'a $($mutable)? [T]) -> Self {
                Self::of(Array::line(values.$as_pointer(), values.len(), Device::Cpu))
            }
        }

        impl<'a, T: Element, const N: usize> From<&'a $($mutable)? [T; N]> for $view<'a, T> {
            fn from(values: &'a $($mutable)? [T; N]) -> Self {
                Self::from(&$($mutable)? values[..])
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? Vec<T>> for $view<'a, T> {
            fn from(values: &'a $($mutable)? Vec<T>) -> Self {
                Self::from(&$($mutable)? values[..])
            }
        }

        impl<'a, T: Element> From<&'a $($mutable)? ViewMut<'_, T>> for $view<'a, T> {
            fn from(view: &'a $($mutable)? ViewMut<'_, T>) -> Self {
                Self::of(view.0)
            }
        }
    };
}

constructors!(View, *const T, as_ptr);
constructors!(ViewMut, *mut T, as_mut_ptr, mut);
