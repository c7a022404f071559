//! Slices on the CPU.

mod common;

use common::refused;
use warpfold::*;

#[test]
fn each_name_gives_its_value() -> Result<()> {
    let x = [4.0f64, -2.0, 1.0, 5.0];
    assert_eq!((sum(&x)?, prod(&x)?, mean(&x)?), (8.0, -40.0, 2.0));
    assert_eq!((min(&x)?, max(&x)?, minmax(&x)?), (-2.0, 5.0, (-2.0, 5.0)));
    assert_eq!((argmin(&x)?, argmax(&x)?), (1, 3));
    assert_eq!((var(&x)?, std(&x)?), (7.5, 7.5f64.sqrt()));
    assert_eq!((sum_of_squares(&x)?, norm(&x)?, dot(&x, &[1.0, 2.0, 3.0, 4.0])?), (46.0, 46f64.sqrt(), 23.0));
    assert!((logsumexp(&x)? - x.map(f64::exp).iter().sum::<f64>().ln()).abs() < 1e-14);
    assert_eq!((all(&[0, 7, 9])?, any(&[0, 7, 9])?, count_nonzero(&[0, 7, 9])?), (false, true, 2));
    assert_eq!(sum(&[0f32; 0])?, 0.0);
    Ok(())
}

#[test]
fn each_type_is_read_as_itself() -> Result<()> {
    macro_rules! integers {
        ($($type:ty),*) => {$(
            let ends = [<$type>::MIN, <$type>::MAX];
            assert_eq!(sum(&ends)? as i128, ends[0] as i128 + ends[1] as i128);
            assert_eq!(mean(&[<$type>::MAX; 3])?, <$type>::MAX as f64);
            assert_eq!(argmin(&[1, <$type>::MIN, <$type>::MAX])?, 1);
        )*};
    }
    integers!(i8, i16, i32, i64, u8, u16, u32, u64);
    assert_eq!(sum(&[true, false, true])?, 2);
    assert_eq!(sum(&[F16(0x3c00); 3])?, F16(0x4200));
    assert_eq!(sum(&[Bf16(0x3f80); 3])?, Bf16(0x4040));
    Ok(())
}

#[test]
fn a_sum_follows_the_tree() -> Result<()> {
    let values: Vec<f32> = (1..100_004).map(|i| (i as f32).sin()).collect();
    let mut level = values.clone();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| pair.iter().sum()).collect();
    }
    for threads in [1, 3, 0] {
        set_thread_count(threads)?;
        assert_eq!(sum(&values)?.to_bits(), level[0].to_bits());
    }
    Ok(())
}

#[test]
fn a_reduction_takes_each_option() -> Result<()> {
    let values = [1.0f32, 2.0, 3.0, 4.0, f32::NAN, 6.0];
    let total = Reduce::new(Reduction::Sum).skip_nan(true);
    let (mut first, mut second) = ([0f32; 3], [0f32; 3]);
    total.axes(&[-2]).run(View::new(&values, &[2, 3])?, &mut first)?;
    assert_eq!(first, [5.0, 2.0, 9.0]);
    total.axes(&[]).run(&values[..3], &mut first)?;
    assert_eq!(first, [1.0, 2.0, 3.0]);
    total.offsets(&[0, 2, 2, 6]).run(&values, ViewMut::with_strides(&mut first, 2, &[3], &[-1])?)?;
    assert_eq!(first, [13.0, 0.0, 3.0]);
    Reduce::new(Reduction::Minmax).skip_nan(true).offsets(&[0i64, 2, 3, 6]).run_pair(
        &values,
        &mut first,
        &mut second,
    )?;
    assert_eq!((first, second), ([1.0, 3.0, 4.0], [2.0, 3.0, 6.0]));
    assert_eq!(total.mask(&[true, false, false]).value(View::new(&values, &[2, 3])?), Ok(5f64));
    assert!(total.skip_nan(false).value::<_, f32>(&values)?.is_nan());
    assert_eq!(total.exact(true).value(&[1e30f32, 1.0, -1e30]), Ok(1f32));
    assert_eq!(Reduce::new(Reduction::Var).correction(1.0).value(&[1, 2, 3]), Ok(1f64));
    Ok(())
}

#[test]
fn a_scan_takes_each_option() -> Result<()> {
    let scanned = |scan: Scan, length| {
        let mut output = vec![0; length];
        scan.run(&[2, 1, 4, 3], &mut output).map(|()| output)
    };
    let sums = Scan::new(ScanOp::CumulativeSum);
    assert_eq!(scanned(Scan::new(ScanOp::CumulativeProd), 4)?, [2, 2, 8, 24]);
    assert_eq!(scanned(Scan::new(ScanOp::CumulativeMin), 4)?, [2, 1, 1, 1]);
    assert_eq!(scanned(Scan::new(ScanOp::CumulativeMax), 4)?, [2, 2, 4, 4]);
    assert_eq!(scanned(sums.exclusive(true), 4)?, [0, 2, 3, 7]);
    assert_eq!(scanned(sums.reverse(true), 4)?, [10, 8, 7, 3]);
    assert_eq!(scanned(sums.include_initial(true), 5)?, [0, 2, 3, 7, 10]);
    assert_eq!(scanned(sums.offsets(&[0, 1, 4]), 4)?, [2, 1, 5, 8]);
    assert_eq!(scanned(sums.keys(&[7u8, 7, 7, 9]), 4)?, [2, 3, 7, 3]);
    let mut values = [2, 1, 4, 3];
    sums.axis(0).run_in_place(ViewMut::new(&mut values, &[2, 2])?)?;
    assert_eq!(values, [2, 1, 6, 4]);
    Ok(())
}

#[test]
fn a_view_stays_within_its_slice() -> Result<()> {
    let values = [1i32, 2, 4, 8, 16, 32];
    let strided =
        |origin, shape: &[usize], strides: &[isize]| View::with_strides(&values, origin, shape, strides);
    assert_eq!(sum(strided(5, &[3, 2], &[-2, 0])?)?, 84);
    assert_eq!(sum(strided(9, &[0, 4], &[1, 100])?)?, 0);
    let huge = isize::MAX as usize;
    for view in [
        strided(1, &[6], &[1]),
        strided(3, &[3], &[-2]),
        strided(6, &[], &[]),
        strided(0, &[2, 2], &[1]),
        strided(0, &[huge; 9], &[isize::MAX; 9]),
        strided(0, &[usize::MAX], &[0]),
        strided(0, &[1; 33], &[1; 33]),
        View::new(&values, &[2, 4]),
        View::new(&values, &[huge + 4, 2]),
    ] {
        refused(view, ErrorKind::InvalidArgument, "shape");
    }
    Ok(())
}

#[test]
fn an_error_has_a_kind_and_a_message_and_writes_nothing() {
    let (values, mut output) = ([1f32, 2.0], [9f32]);
    let total = Reduce::new(Reduction::Sum);
    refused(total.axes(&[1]).run(&values, &mut output), ErrorKind::InvalidAxis, "1");
    refused(total.offsets(&[0, 3]).run(&values, &mut output), ErrorKind::InvalidArgument, "offsets");
    refused(total.with(&values).run(&values, &mut output), ErrorKind::InvalidArgument, "inputs");
    refused(total.value::<_, i32>(&values), ErrorKind::UnsupportedType, "int32");
    refused(min(&[0u8; 0]), ErrorKind::InvalidArgument, "empty");
    refused(check_offsets(&[0, 2, 1, 2], 2, Stream::default()), ErrorKind::InvalidArgument, "offsets");
    refused(Device::Cuda(999).describe(), ErrorKind::NoDevice, "");
    assert_eq!(output, [9.0]);
}

#[test]
fn the_library_is_of_this_version() {
    assert_eq!(version(), env!("CARGO_PKG_VERSION"));
}
