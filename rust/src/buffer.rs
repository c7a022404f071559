use std::ptr::null_mut;

use crate::error::check;
use crate::view::Array;
use crate::{ffi, Device, Element, Result, Stream, View, ViewMut};

/// Owned memory on a device, for programs with no CUDA runtime of their own. It is allocated, copied and
/// freed in the order of its stream.
#[derive(Debug)]
pub struct Buffer<T: Element> {
    data: *mut T,
    length: usize,
    device: Device,
    stream: Stream,
}

// SAFETY: It owns its elements, as a `Vec` does.
unsafe impl<T: Element> Send for Buffer<T> {}
// SAFETY: The same.
unsafe impl<T: Element> Sync for Buffer<T> {}

impl<T: Element> Buffer<T> {
    /// A copy of `values` on `device`. Waits.
    pub fn from_slice(values: &[T], device: Device, stream: Stream) -> Result<Self> {
        let buffer = Self::uninitialized(values.len(), device, stream)?;
        let (to, from) = (buffer.data.cast(), values.as_ptr().cast());
        // SAFETY: Both hold that many bytes, and the copy has finished with `values` when it returns.
        check(unsafe {
            ffi::wf_copy(device.raw(), to, Device::Cpu.raw(), from, size_of_val(values), stream.as_raw())
        })?;
        Ok(buffer)
    }

    /// A copy on the CPU. Waits.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = vec![T::default(); self.length];
        let (bytes, to, from) = (size_of_val(&values[..]), values.as_mut_ptr().cast(), self.data.cast());
        // SAFETY: Both hold that many bytes, and the copy has finished when it returns.
        check(unsafe {
            ffi::wf_copy(Device::Cpu.raw(), to, self.device.raw(), from, bytes, self.stream.as_raw())
        })?;
        Ok(values)
    }

    /// All the elements, in row-major order.
    pub fn view(&self, shape: &[usize]) -> Result<View<'_, T>> {
        Array::packed(self.data, self.length, shape, self.device).map(View::of)
    }

    /// The same, to write to.
    pub fn view_mut(&mut self, shape: &[usize]) -> Result<ViewMut<'_, T>> {
        self.view(shape).map(|view| ViewMut::of(view.0))
    }

    /// The first element, on the buffer's device.
    pub fn as_ptr(&self) -> *const T {
        self.data
    }

    /// The same, to write to.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.data
    }

    /// Where the elements live.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The stream that orders its copies and its end.
    pub fn stream(&self) -> Stream {
        self.stream
    }

    /// The crate writes every element before it reads one.
    pub(crate) fn uninitialized(length: usize, device: Device, stream: Stream) -> Result<Self> {
        let (bytes, mut data) = (length.saturating_mul(size_of::<T>()), null_mut());
        // SAFETY: A `Stream` is valid.
        check(unsafe { ffi::wf_allocate(device.raw(), bytes, stream.as_raw(), &mut data) })?;
        Ok(Self { data: data.cast(), length, device, stream })
    }
}

/// Has `write` fill `N` arrays of no axes on `device`, and waits for their values.
pub(crate) fn fetch<T: Element, const N: usize>(
    device: Device,
    stream: Stream,
    write: impl FnOnce([Array; N]) -> Result<()>,
) -> Result<[T; N]> {
    let scalars =
        |data: *mut T| std::array::from_fn(|i| Array::line(data.wrapping_add(i), 1, device).scalar());
    let mut values = [T::default(); N];
    if device == Device::Cpu {
        write(scalars(values.as_mut_ptr()))?;
    } else {
        let buffer = Buffer::uninitialized(N, device, stream)?;
        write(scalars(buffer.data))?;
        values.copy_from_slice(&buffer.to_vec()?);
    }
    Ok(values)
}

impl<T: Element> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: The memory came from `wf_allocate`, and goes only after the stream's earlier work.
        unsafe { ffi::wf_free(self.device.raw(), self.data.cast(), self.stream.as_raw()) };
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::of(Array::line(buffer.data, buffer.length, buffer.device))
    }
}

impl<'a, T: Element> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::of(View::from(&*buffer).0)
    }
}
