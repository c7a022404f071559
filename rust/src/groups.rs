use crate::error::check;
use crate::{ffi, Buffer, Element, Result, Stream, View};

/// Labels that [`group`] has sorted, on their device. Any number of reductions can take them through
/// [`Reduce::groups`](crate::Reduce::groups).
#[derive(Debug)]
pub struct Groups {
    order: Buffer<i64>,
    offsets: Buffer<i64>,
    counts: Buffer<i64>,
}

impl Groups {
    /// The labels' row-major positions, group by group and rising within each. Those in no group come last.
    pub fn order(&self) -> &Buffer<i64> {
        &self.order
    }

    /// m + 1 values that cut the start of [`order`](Self::order) into the m groups.
    pub fn offsets(&self) -> &Buffer<i64> {
        &self.offsets
    }

    /// The size of each group.
    pub fn counts(&self) -> &Buffer<i64> {
        &self.counts
    }
}

/// Sorts the positions of integer labels into `group_count` groups, and keeps those of equal labels in their
/// order. A label that is negative, or `group_count` or more, is in no group. On CUDA it does not wait.
pub fn group<'a, L: Element>(
    labels: impl Into<View<'a, L>>,
    group_count: usize,
    stream: Stream,
) -> Result<Groups> {
    let labels = labels.into().0;
    let allocate = |length| Buffer::uninitialized(length, labels.device, stream);
    let groups = Groups {
        order: allocate(labels.size())?,
        offsets: allocate(group_count.saturating_add(1))?,
        counts: allocate(group_count)?,
    };
    let outputs = [&groups.order, &groups.offsets, &groups.counts].map(|buffer| View::from(buffer).0);
    let [order, offsets, counts] = outputs.each_ref().map(|array| array.raw());
    let options = ffi::wf_group_options {
        size: size_of::<ffi::wf_group_options>(),
        stream: stream.as_raw(),
        workspace: ffi::NO_WORKSPACE,
        dry_run: std::ptr::null_mut(),
    };
    // SAFETY: The labels are borrowed, and nothing else has the outputs, whose every element is written.
    check(unsafe { ffi::wf_group(&labels.raw(), &order, &offsets, &counts, &options) })?;
    Ok(groups)
}

/// The greatest label plus one, or 0 if no label is 0 or more. Waits.
pub fn group_count<'a, L: Element>(labels: impl Into<View<'a, L>>, stream: Stream) -> Result<usize> {
    let (labels, mut count) = (labels.into(), 0);
    // SAFETY: The array is borrowed.
    check(unsafe { ffi::wf_group_count(&labels.0.raw(), &mut count, stream.as_raw()) })?;
    Ok(count as usize)
}
