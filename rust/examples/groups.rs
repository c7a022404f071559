//! Reductions by unsorted labels.

use warpfold::{Reduce, Reduction, Stream};

fn main() -> warpfold::Result<()> {
    let (values, labels) = ([1.0f32, 2.0, 3.0, 4.0, 5.0], [2, 0, 2, -1, 0]);
    let mut results = [0.0f32; 3]; // One for each group.
    Reduce::new(Reduction::Sum).by(&labels).run(&values, &mut results)?;
    assert_eq!(results, [7.0, 0.0, 4.0]);

    let groups = warpfold::group(&labels, 3, Stream::default())?; // Sorts once, for any number of calls.
    Reduce::new(Reduction::Max).groups(&groups).empty(-1.0).run(&values, &mut results)?;
    assert_eq!(results, [5.0, -1.0, 3.0]);

    let mut counts = [0; 2];
    warpfold::histogram(&values, &[0.0, 2.5, 5.0], &mut counts)?;
    assert_eq!(counts, [2, 3]);
    Ok(())
}
