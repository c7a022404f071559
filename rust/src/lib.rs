//! Reductions and scans at memory speed, with the same bits on every CPU and GPU.
//!
//! ```
//! use warpfold::{Reduce, Reduction, View};
//!
//! let values = [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0];
//! assert_eq!(warpfold::sum(&values)?, 21.0);
//!
//! let mut rows = [0.0f32; 2];
//! Reduce::new(Reduction::Sum).axes(&[1]).run(View::new(&values, &[2, 3])?, &mut rows)?;
//! assert_eq!(rows, [6.0, 15.0]);
//! # Ok::<(), warpfold::Error>(())
//! ```
//!
//! Data is reduced where it lives, and all the arrays of a call must be on one [`Device`]. A call that
//! returns a value waits for it. On CUDA, one that writes to an output does not.

mod bins;
mod buffer;
mod device;
mod element;
mod error;
mod exact;
mod ffi;
mod groups;
mod reduce;
mod scan;
mod select;
mod values;
mod view;

pub use bins::{bincount, check_edges, histogram, Bins};
pub use buffer::Buffer;
pub use device::{devices, set_thread_count, version, Device, DeviceInfo, Stream};
pub use element::{Bf16, Element, F16};
pub use error::{Error, ErrorKind, Result};
pub use exact::{ExactKind, ExactSum};
pub use groups::{group, group_count, Groups};
pub use reduce::{check_offsets, check_windows, Reduce, Reduction};
pub use scan::{Scan, ScanOp};
pub use select::{run_offsets, run_offsets_on, select, select_on};
pub use values::*;
pub use view::{View, ViewMut};
