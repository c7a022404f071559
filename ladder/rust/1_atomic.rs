// Rust: one atomic add per value.
//
// Rung 1 again. rustc compiles it to PTX, and the driver turns that into the GPU's own code. Rust has no
// atomic float, so the add is written in PTX. The borrow checker does not see the other threads: a kernel is
// `unsafe`, and the race of rung 0 would compile here too.
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)]

use core::arch::asm;
use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};

/// # Safety
/// `values` must point to `count` floats, and `total` to one, in the GPU's memory.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn rust_atomic(values: *const f32, count: usize, total: *mut f32) {
    unsafe {
        let i = _block_idx_x() as usize * _block_dim_x() as usize + _thread_idx_x() as usize;
        if i < count {
            asm!(
                "cvta.to.global.u64 {total}, {total};",
                "red.global.add.f32 [{total}], {value};",
                total = inout(reg64) total => _,
                value = in(reg32) *values.add(i),
            );
        }
    }
}
