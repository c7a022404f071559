use crate::buffer::fetch;
use crate::error::check;
use crate::{ffi, Element, Result, Stream, View, ViewMut};

/// Copies the values at which `mask` is true to the start of `output`, in row-major order. Waits, and returns
/// how many there are, whether they fit or not.
pub fn select<'a, T: Element>(
    input: impl Into<View<'a, T>>,
    mask: impl Into<View<'a, bool>>,
    output: impl Into<ViewMut<'a, T>>,
) -> Result<usize> {
    let (input, stream) = (input.into(), Stream::default());
    fetch(input.device(), stream, |[count]| select_on(stream, input, mask, output, ViewMut::of(count)))
        .map(as_count)
}

/// As [`select`], but writes the number to the one element of `count` and does not wait.
pub fn select_on<'a, T: Element>(
    stream: Stream,
    input: impl Into<View<'a, T>>,
    mask: impl Into<View<'a, bool>>,
    output: impl Into<ViewMut<'a, T>>,
    count: impl Into<ViewMut<'a, i64>>,
) -> Result<()> {
    let arrays = [input.into().0, mask.into().0, output.into().0, count.into().0];
    let [input, mask, output, count] = arrays.each_ref().map(|array| array.raw());
    // SAFETY: Each array is borrowed, the outputs exclusively, and the library checks all else.
    check(unsafe { ffi::wf_select(&input, &mask, &output, &count, &options(stream)) })
}

/// Writes the m + 1 offsets of the m runs of equal keys to the start of `offsets`, of `i32` or `i64`. Waits,
/// and returns m, whether they fit or not.
pub fn run_offsets<'a, K: Element, I: Element>(
    keys: impl Into<View<'a, K>>,
    offsets: impl Into<ViewMut<'a, I>>,
) -> Result<usize> {
    let (keys, stream) = (keys.into(), Stream::default());
    fetch(keys.device(), stream, |[count]| run_offsets_on(stream, keys, offsets, ViewMut::of(count)))
        .map(as_count)
}

/// As [`run_offsets`], but writes m to the one element of `count` and does not wait.
pub fn run_offsets_on<'a, K: Element, I: Element>(
    stream: Stream,
    keys: impl Into<View<'a, K>>,
    offsets: impl Into<ViewMut<'a, I>>,
    count: impl Into<ViewMut<'a, i64>>,
) -> Result<()> {
    let arrays = [keys.into().0, offsets.into().0, count.into().0];
    let [keys, offsets, count] = arrays.each_ref().map(|array| array.raw());
    // SAFETY: Each array is borrowed, the outputs exclusively, and the library checks all else.
    check(unsafe { ffi::wf_run_offsets(&keys, &offsets, &count, &options(stream)) })
}

fn options(stream: Stream) -> ffi::wf_select_options {
    ffi::wf_select_options {
        size: size_of::<ffi::wf_select_options>(),
        stream: stream.as_raw(),
        workspace: ffi::NO_WORKSPACE,
        dry_run: std::ptr::null_mut(),
    }
}

fn as_count([count]: [i64; 1]) -> usize {
    count as usize
}
