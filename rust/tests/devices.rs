//! Buffers, pointers and streams, on every device that is present.

mod common;

use common::refused;
use warpfold::*;

fn on_each(test: impl Fn(Device, Stream) -> Result<()>) -> Result<()> {
    // SAFETY: This is cudaStreamPerThread, which always exists. The tests wait before they change streams.
    let per_thread = unsafe { Stream::from_raw(2 as *mut _) };
    for device in devices() {
        println!("on {}", device.describe()?.name);
        test(device, Stream::default())?;
        test(device, per_thread)?;
    }
    Ok(())
}

fn noise(count: usize) -> Vec<f32> {
    (0..count).map(|i| (i as f32).sin() * 2f32.powi(i as i32 % 40)).collect()
}

#[test]
fn reductions_and_scans_have_the_bits_of_slices() -> Result<()> {
    let values = noise(300 * 1001);
    let (rows, prefixes) = (Reduce::new(Reduction::Var).axes(&[1]), Scan::new(ScanOp::CumulativeSum));
    let (mut variances, mut sums) = (vec![0f64; 300], values.clone());
    rows.run(View::new(&values, &[300, 1001])?, &mut variances)?;
    prefixes.run_in_place(&mut sums)?;
    on_each(|device, stream| {
        let mut input = Buffer::from_slice(&values, device, stream)?;
        let mut output = Buffer::from_slice(&[0f64; 300], device, stream)?;
        assert_eq!((sum(&input)?, minmax(&input)?), (sum(&values)?, minmax(&values)?));
        // SAFETY: `input` holds these elements, and is left alone until `to_vec` has waited.
        let matrix = unsafe { View::from_raw_parts(input.as_ptr(), &[300, 1001], &[1001, 1], device) }?;
        rows.stream(stream).run(matrix, output.view_mut(&[300, 1])?)?;
        assert_eq!(output.to_vec()?, variances);
        prefixes.stream(stream).run_in_place(&mut input)?;
        device.synchronize(stream)?;
        assert_eq!(input.to_vec()?, sums);
        device.release_scratch()
    })
}

#[test]
fn a_group_has_the_bits_of_its_values_alone() -> Result<()> {
    let values = noise(50_000);
    let labels: Vec<i32> = (0..50_000i64).map(|i| (i * i % 1009 % 14) as i32 - 1).collect();
    let members = |label| -> Vec<f32> {
        values.iter().zip(&labels).filter(|(_, &own)| own == label).map(|(&value, _)| value).collect()
    };
    let sums = (0..12).map(|label| sum(&members(label))).collect::<Result<Vec<_>>>()?;
    let counts: Vec<i64> = (0..12).map(|label| members(label).len() as i64).collect();
    on_each(|device, stream| {
        let input = Buffer::from_slice(&values, device, stream)?;
        let labels = Buffer::from_slice(&labels, device, stream)?;
        let groups = group(&labels, 12, stream)?;
        assert_eq!((group_count(&labels, stream)?, groups.counts().to_vec()?), (13, counts.clone()));
        let total = Reduce::new(Reduction::Sum).stream(stream);
        for how in [total.by(&labels), total.groups(&groups)] {
            let mut output = Buffer::from_slice(&[0f32; 12], device, stream)?;
            how.run(&input, &mut output)?;
            assert_eq!(output.to_vec()?, sums);
        }
        let mut counted = Buffer::from_slice(&[-1i64; 12], device, stream)?;
        let mut summed = Buffer::from_slice(&[0f32; 12], device, stream)?;
        Bins::new().stream(stream).bincount(&labels, &mut counted)?;
        Bins::new().stream(stream).weights(&input).bincount(&labels, &mut summed)?;
        assert_eq!((&counted.to_vec()?, &summed.to_vec()?), (&counts, &sums));
        Ok(())
    })
}

#[test]
fn windows_weights_and_edges_work_and_can_be_checked() -> Result<()> {
    on_each(|device, stream| {
        let input = Buffer::from_slice(&[1f32, 2.0, 4.0, 8.0], device, stream)?;
        let weights = Buffer::from_slice(&[3f64, 1.0, 1.0, 2.0], device, stream)?;
        let begins = Buffer::from_slice(&[0, 1, 4], device, stream)?;
        let ends = Buffer::from_slice(&[2, 4, 4], device, stream)?;
        let mut means = Buffer::from_slice(&[0f64; 3], device, stream)?;
        let mean = Reduce::new(Reduction::Mean).stream(stream);
        mean.windows(&begins, &ends).weights(&weights).empty(-1).run(&input, &mut means)?;
        assert_eq!(means.to_vec()?, [1.25, 5.5, -1.0]);
        check_windows(&begins, &ends, 4, stream)?;
        refused(check_windows(&begins, &ends, 3, stream), ErrorKind::InvalidArgument, "window 1");

        let edges = Buffer::from_slice(&[1f32, 2.0, 4.0], device, stream)?;
        let mut counts = Buffer::from_slice(&[-1i64; 2], device, stream)?;
        Bins::new().stream(stream).histogram(&input, &edges, &mut counts)?;
        assert_eq!(counts.to_vec()?, [1, 2]);
        check_edges(&edges, stream)?;
        refused(check_edges(&weights, stream), ErrorKind::InvalidArgument, "edges[1]");
        Ok(())
    })
}

#[test]
fn compactions_count_what_does_not_fit() -> Result<()> {
    on_each(|device, stream| {
        let keys = Buffer::from_slice(&[5, 5, 6, 7, 7], device, stream)?;
        let mask = Buffer::from_slice(&[true, false, true, true, true], device, stream)?;
        let mut output = Buffer::from_slice(&[0; 3], device, stream)?;
        let mut count = Buffer::from_slice(&[0], device, stream)?;
        assert_eq!((select(&keys, &mask, &mut output)?, output.to_vec()?), (4, vec![5, 6, 7]));
        assert_eq!((run_offsets(&keys, &mut output)?, output.to_vec()?), (3, vec![0, 2, 3]));
        select_on(stream, &keys, &mask, &mut output, &mut count)?;
        assert_eq!((count.to_vec()?, output.to_vec()?), (vec![4], vec![5, 6, 7]));
        Ok(())
    })
}

#[test]
fn an_exact_sum_is_the_same_however_it_is_shared_out() -> Result<()> {
    let values = noise(50_000);
    let mut whole = ExactSum::new(ExactKind::Moments)?;
    whole.add(&values)?;
    let deviation: f64 = Reduce::new(Reduction::Std).exact(true).correction(1.0).value(&values)?;
    on_each(|device, stream| {
        let mut merged = ExactSum::on(ExactKind::Moments, device, stream)?;
        for chunk in values.chunks(7001).rev() {
            let mut part = ExactSum::on(ExactKind::Moments, device, stream)?;
            part.add(&Buffer::from_slice(chunk, device, stream)?)?;
            merged.merge(&part)?;
        }
        assert_eq!((merged.count()?, merged.to_bytes()?), (50_000, whole.to_bytes()?));
        let restored = ExactSum::<f32>::from_bytes(&whole.to_bytes()?, device, stream)?;
        let mut output = Buffer::from_slice(&[0f64], device, stream)?;
        restored.round(Reduction::Std, 1.0, &mut output)?;
        assert_eq!((output.to_vec()?[0], merged.result(Reduction::Std, 1.0)?), (deviation, deviation));
        merged.reset()?;
        assert_eq!(merged.count()?, 0);
        Ok(())
    })
}

#[test]
fn an_exact_sum_takes_products_and_leaves_values_out() -> Result<()> {
    let mut sum = ExactSum::new(ExactKind::Products)?;
    sum.add_products(&[1e300, 3.0, 1e300], &[1e300, 1.0, -1e300])?;
    sum.add_where(&[10.0, 5.0], &[true, false])?;
    sum.add_skipping_nan(&[f64::NAN, 2.0])?;
    assert_eq!((sum.result(Reduction::Dot, 0.0)?, sum.count()?), (107f64, 5));

    let bytes = sum.to_bytes()?;
    let failure =
        |bytes| ExactSum::<f32>::from_bytes(bytes, Device::Cpu, Stream::default()).unwrap_err().kind();
    assert_eq!(
        (failure(&bytes), failure(&bytes[..20])),
        (ErrorKind::UnsupportedType, ErrorKind::InvalidArgument)
    );
    Ok(())
}

#[test]
fn a_field_sums_each_column_and_survives_storing() -> Result<()> {
    for device in devices() {
        let stream = Stream::default();
        let days = Buffer::from_slice(&[1e30f32, 1.0, 3.0, 2.0], device, stream)?;
        let mut total = ExactSum::with_shape(ExactKind::Sums, &[2], device, stream)?;
        total.add_with(Reduce::new(Reduction::Sum).axes(&[0]), days.view(&[2, 2])?)?;
        total.add(&Buffer::from_slice(&[-1e30f32, 3.0], device, stream)?)?;
        assert!(total.add(&days).is_err());

        let loaded = ExactSum::<f32>::from_bytes(&total.to_bytes()?, device, stream)?;
        let mut means = Buffer::from_slice(&[0f32; 2], device, stream)?;
        loaded.round(Reduction::Mean, 0.0, &mut means)?;
        assert_eq!(means.to_vec()?, [1.0, 2.0]);
        assert_eq!((loaded.shape(), loaded.counts()?, loaded.count()?), (vec![2], vec![3, 3], 6));
    }
    Ok(())
}
