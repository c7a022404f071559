//! The part of warpfold.h that the crate uses. A test holds the structs and constants to that header.
#![allow(non_camel_case_types)]

use std::ffi::{c_char, c_void};

macro_rules! mirror {
    (
        $(const $constant:ident: $type:ty = $value:expr;)*
        $(struct $name:ident { $($field:ident: $of:ty),* })*
    ) => {
        $(pub const $constant: $type = $value;)*
        $(
            #[repr(C)]
            #[derive(Clone, Copy, Debug)]
            pub struct $name { $(pub $field: $of),* }
        )*

        /// C expressions, each with the value that it has here.
        #[cfg(test)]
        fn facts() -> Vec<(&'static str, usize)> {
            vec![
                $((stringify!($constant), $constant as usize),)*
                $(
                    (stringify!(sizeof($name)), size_of::<$name>()),
                    $((stringify!(offsetof($name, $field)), std::mem::offset_of!($name, $field)),)*
                )*
            ]
        }
    };
}

mirror! {
    const WF_MAX_RANK: usize = 32;
    const WF_CPU: i32 = 0;
    const WF_CUDA: i32 = 1;
    const WF_SKIP_NAN: u64 = 1;
    const WF_EXCLUSIVE: u64 = 2;
    const WF_REVERSE: u64 = 4;
    const WF_INCLUDE_INITIAL: u64 = 8;
    const WF_EXACT: u64 = 16;
    const WF_EXACT_COUNT_WORD: usize = 1;

    struct wf_device { kind: i32, index: i32 }
    struct wf_array {
        data: *mut c_void, device: wf_device, dtype: i32, rank: i32, shape: *const i64, strides: *const i64
    }
    struct wf_workspace { data: *mut c_void, bytes: usize }
    struct wf_groups { order: *const wf_array, offsets: *const wf_array }
    struct wf_reduce_options {
        size: usize, stream: *mut c_void, axes: *const i32, axis_count: i64, offsets: *const wf_array,
        r#where: *const wf_array, correction: f64, flags: u64, workspace: wf_workspace, dry_run: *mut c_void,
        by: *const wf_array, group_count: i64, groups: *const wf_groups, begins: *const wf_array,
        ends: *const wf_array, weights: *const wf_array, empty: *const wf_array, ord: *const f64
    }
    struct wf_group_options { size: usize, stream: *mut c_void, workspace: wf_workspace, dry_run: *mut c_void }
    struct wf_bin_options {
        size: usize, stream: *mut c_void, weights: *const wf_array, flags: u64, workspace: wf_workspace,
        dry_run: *mut c_void
    }
    struct wf_scan_options {
        size: usize, stream: *mut c_void, axis: *const i32, offsets: *const wf_array, keys: *const wf_array,
        flags: u64, workspace: wf_workspace, dry_run: *mut c_void
    }
    struct wf_select_options { size: usize, stream: *mut c_void, workspace: wf_workspace, dry_run: *mut c_void }
    struct wf_exact_field {
        words: *mut i64, device: wf_device, kind: i32, dtype: i32, rank: i32, shape: *const i64
    }
    struct wf_device_info {
        size: usize, name: [c_char; 256], target: [c_char; 64], memory_bytes: i64, compute_units: i64
    }
}

#[rustfmt::skip]
extern "C" {
    pub fn wf_reduce(reduction: i32, inputs: *const wf_array, input_count: i32, outputs: *const wf_array,
                     output_count: i32, options: &wf_reduce_options) -> i32;
    pub fn wf_scan(op: i32, input: &wf_array, output: &wf_array, options: &wf_scan_options) -> i32;
    pub fn wf_select(input: &wf_array, mask: &wf_array, output: &wf_array, count: &wf_array,
                     options: &wf_select_options) -> i32;
    pub fn wf_run_offsets(keys: &wf_array, offsets: &wf_array, count: &wf_array,
                          options: &wf_select_options) -> i32;
    pub fn wf_check_offsets(offsets: &wf_array, length: i64, stream: *mut c_void) -> i32;
    pub fn wf_check_windows(begins: &wf_array, ends: &wf_array, length: i64, stream: *mut c_void) -> i32;

    pub fn wf_group(labels: &wf_array, order: &wf_array, offsets: &wf_array, counts: &wf_array,
                    options: &wf_group_options) -> i32;
    pub fn wf_group_count(labels: &wf_array, count: &mut i64, stream: *mut c_void) -> i32;
    pub fn wf_bincount(labels: &wf_array, output: &wf_array, options: &wf_bin_options) -> i32;
    pub fn wf_histogram(input: &wf_array, edges: &wf_array, output: &wf_array, options: &wf_bin_options) -> i32;
    pub fn wf_check_edges(edges: &wf_array, stream: *mut c_void) -> i32;

    pub fn wf_exact_field_word_count(field: &wf_exact_field, count: &mut i64) -> i32;
    pub fn wf_exact_field_reset(field: &wf_exact_field, stream: *mut c_void) -> i32;
    pub fn wf_exact_field_add(field: &wf_exact_field, inputs: *const wf_array, input_count: i32,
                              options: &wf_reduce_options) -> i32;
    pub fn wf_exact_field_merge(field: &wf_exact_field, other: &wf_exact_field, stream: *mut c_void) -> i32;
    pub fn wf_exact_field_round(field: &wf_exact_field, reduction: i32, output: &wf_array,
                                options: &wf_reduce_options) -> i32;
    pub fn wf_exact_field_save(field: &wf_exact_field, bytes: *mut u8, capacity: usize, size: &mut usize,
                               stream: *mut c_void) -> i32;
    pub fn wf_exact_field_describe(bytes: *const u8, size: usize, field: &mut wf_exact_field,
                                   shape: *mut i64) -> i32;
    pub fn wf_exact_field_load(field: &wf_exact_field, bytes: *const u8, size: usize,
                               stream: *mut c_void) -> i32;

    pub fn wf_last_error() -> *const c_char;
    pub fn wf_version() -> *const c_char;
    pub fn wf_device_count(kind: i32) -> i32;
    pub fn wf_describe_device(device: wf_device, info: &mut wf_device_info) -> i32;
    pub fn wf_set_thread_count(count: i32) -> i32;
    pub fn wf_allocate(device: wf_device, bytes: usize, stream: *mut c_void, data: &mut *mut c_void) -> i32;
    pub fn wf_free(device: wf_device, data: *mut c_void, stream: *mut c_void) -> i32;
    pub fn wf_copy(to: wf_device, destination: *mut c_void, from: wf_device, source: *const c_void,
                   bytes: usize, stream: *mut c_void) -> i32;
    pub fn wf_synchronize(device: wf_device, stream: *mut c_void) -> i32;
    pub fn wf_release_scratch(device: wf_device) -> i32;
}

/// Asks for the library's own scratch memory.
pub const NO_WORKSPACE: wf_workspace = wf_workspace { data: std::ptr::null_mut(), bytes: 0 };

/// An optional argument.
pub fn pointer<T>(value: &Option<T>) -> *const T {
    value.as_ref().map_or(std::ptr::null(), std::ptr::from_ref)
}

/// `flags`, with `flag` set or cleared.
pub fn with_flag(flags: u64, flag: u64, on: bool) -> u64 {
    flags & !flag | if on { flag } else { 0 }
}

#[test]
fn agrees_with_the_header() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let header = concat!(env!("CARGO_MANIFEST_DIR"), "/../include/warpfold/warpfold.h");
    let arguments = ["-fsyntax-only", "-include", header, "-xc", "-"];
    let mut compiler = Command::new("cc").args(arguments).stdin(Stdio::piped()).spawn().unwrap();
    for (expression, value) in facts() {
        let claim = format!("{} == {value}", expression.replace("r#", ""));
        writeln!(compiler.stdin.as_ref().unwrap(), "_Static_assert({claim}, {claim:?});").unwrap();
    }
    assert!(compiler.wait().unwrap().success());
}
