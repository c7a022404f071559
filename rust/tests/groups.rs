//! Labels, windows, weights and bins, for slices on the CPU.

mod common;

use common::refused;
use warpfold::*;

const VALUES: [f32; 6] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
const LABELS: [i8; 6] = [2, 0, -1, 2, 3, 0];

fn three<'a, T: Element>(how: Reduce, input: impl Into<View<'a, f32>>) -> Result<[T; 3]> {
    let mut output = [T::default(); 3];
    how.run(input.into(), &mut output).map(|()| output)
}

#[test]
fn labels_choose_the_values_of_each_result() -> Result<()> {
    let total = Reduce::new(Reduction::Sum).by(&LABELS);
    assert_eq!(three::<f32>(total, &VALUES)?, [34f32, 0.0, 9.0]);
    assert_eq!(
        three::<f32>(total.group_count(3).mask(&[true, false, true, true, true, true]), &VALUES)?,
        [32f32, 0.0, 9.0]
    );
    assert_eq!(three::<i64>(Reduce::new(Reduction::Argmax).by(&LABELS), &VALUES)?, [5i64, -1, 3]);
    let matrix = View::new(&VALUES, &[2, 3])?;
    assert_eq!(three::<f32>(total.by(View::new(&LABELS, &[2, 3])?), matrix)?, [34f32, 0.0, 9.0]);
    let mut output = [0f32; 4];
    total.axes(&[1]).by(&[1u64, 0, 1]).run(matrix, ViewMut::new(&mut output, &[2, 2])?)?;
    assert_eq!(output, [2.0, 5.0, 16.0, 40.0]);
    Ok(())
}

#[test]
fn group_is_a_stable_sort_that_reductions_take() -> Result<()> {
    let stream = Stream::default();
    assert_eq!((group_count(&LABELS, stream)?, group_count(&[-5], stream)?), (4, 0));
    let groups = group(&LABELS, 3, stream)?;
    assert_eq!(groups.order().to_vec()?, [1, 5, 0, 3, 2, 4]);
    assert_eq!((groups.offsets().to_vec()?, groups.counts().to_vec()?), (vec![0, 2, 2, 4], vec![2, 0, 2]));
    assert_eq!(three::<f32>(Reduce::new(Reduction::Prod).groups(&groups), &VALUES)?, [64f32, 1.0, 8.0]);
    assert_eq!(group(&[0u8; 0], 0, stream)?.offsets().to_vec()?, [0]);
    Ok(())
}

#[test]
fn windows_and_offsets_cut_any_axis() -> Result<()> {
    let total = Reduce::new(Reduction::Sum);
    assert_eq!(three::<f32>(total.windows(&[0, 1, 5], &[3, 4, 5]), &VALUES)?, [7f32, 14.0, 0.0]);
    let (matrix, mut output) = (View::new(&VALUES, &[2, 3])?, [0f32; 4]);
    total.axes(&[-1]).offsets(&[0, 1, 3]).run(matrix, ViewMut::new(&mut output, &[2, 2])?)?;
    assert_eq!(output, [1.0, 6.0, 8.0, 48.0]);
    Ok(())
}

#[test]
fn weights_and_dot_broadcast_and_mix_float_types() -> Result<()> {
    let (matrix, weights) = (View::new(&VALUES, &[2, 3])?, [2f64, 1.0, 1.0]);
    assert_eq!(Reduce::new(Reduction::Sum).weights(&weights).value(matrix), Ok(72f64));
    assert_eq!(Reduce::new(Reduction::Mean).weights(&weights).value(matrix), Ok(9f64));
    assert_eq!(Reduce::new(Reduction::Dot).with(&weights).value(matrix), Ok(72f64));
    assert_eq!(dot(matrix, &[2.0, 1.0, 1.0])?, 72f32);
    Ok(())
}

#[test]
fn empty_is_the_result_for_no_values() -> Result<()> {
    let least = Reduce::new(Reduction::Min);
    assert_eq!(three::<f32>(least.by(&LABELS).empty(-7i8), &VALUES)?, [2f32, -7.0, 1.0]);
    assert_eq!(least.empty(F16(0x3c00)).value(&[0f64; 0]), Ok(1f64));
    assert_eq!(least.empty(u64::MAX - 1).value(&[0u64; 0]), Ok(u64::MAX - 1));
    Ok(())
}

#[test]
fn bins_get_counts_or_sums_of_weights() -> Result<()> {
    let (mut counts, mut sums) = ([9; 3], [9f32; 3]);
    bincount(&LABELS, &mut counts)?;
    Bins::new().weights(&VALUES).bincount(&LABELS, &mut sums)?;
    assert_eq!((counts, sums), ([2, 0, 2], [34.0, 0.0, 9.0]));
    let edges = [2f64, 3.0, 4.0, 16.0];
    histogram(&VALUES, &edges, &mut counts)?;
    let cancelling = [5f32, 6.0, 1e30, 1.0, -1e30, 7.0];
    Bins::new().weights(&cancelling).exact(true).histogram(&VALUES, &edges, &mut sums)?;
    assert_eq!((counts, sums), ([1, 0, 3], [6.0, 0.0, 1.0]));
    Ok(())
}

#[test]
fn bad_arguments_are_refused_and_write_nothing() -> Result<()> {
    use ErrorKind::{InvalidArgument, OutOfMemory, UnsupportedType};
    let (total, stream, mut output) = (Reduce::new(Reduction::Sum), Stream::default(), [9f32; 3]);
    let shorter = group(&LABELS[1..], 3, stream)?;
    for (how, kind, word) in [
        (total.by(&VALUES), UnsupportedType, "integers"),
        (total.by(&LABELS[1..]), InvalidArgument, "by has shape"),
        (total.by(&LABELS).group_count(4), InvalidArgument, "shape"),
        (total.by(&LABELS).offsets(&[0, 1, 2, 6]), InvalidArgument, "only one"),
        (total.groups(&shorter), InvalidArgument, "5 labels"),
        (total.windows(&[0, 0, 0], &[1, 2, 7]), InvalidArgument, "window 2"),
        (Reduce::new(Reduction::Max).weights(&VALUES), InvalidArgument, "weights"),
    ] {
        refused(how.run(&VALUES, &mut output), kind, word);
    }
    let weighted = Bins::new().weights(&VALUES);
    refused(weighted.histogram(&VALUES, &[0, 2, 1, 3], &mut output), InvalidArgument, "edges[2]");
    refused(Bins::new().bincount(&LABELS, &mut output), UnsupportedType, "int64");
    assert_eq!(output, [9.0; 3]);
    refused(total.empty(0.5).value::<_, i64>(&LABELS), InvalidArgument, "empty");
    for count in [usize::MAX, usize::MAX / 8 + 1] {
        refused(group(&LABELS, count, stream), OutOfMemory, "memory");
    }
    Ok(())
}
