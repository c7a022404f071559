//! Each reduction over all axes, as a value of its default type. These wait for the default stream.

use crate::{Element, Reduce, Reduction, Result, View};

macro_rules! values {
    ($(#[$doc:meta] $name:ident = $op:ident -> $result:ty;)*) => {$(
        #[$doc]
        pub fn $name<'a, T: Element>(input: impl Into<View<'a, T>>) -> Result<$result> {
            Reduce::new(Reduction::$op).value(input)
        }
    )*};
}

values! {
    /// The sum. Integers wrap.
    sum = Sum -> T::Sum;
    /// The product. Integers wrap.
    prod = Prod -> T::Sum;
    /// The least value, or NaN if there is one.
    min = Min -> T;
    /// The greatest value, or NaN if there is one.
    max = Max -> T;
    /// The index of the first NaN, else of the first least value.
    argmin = Argmin -> i64;
    /// The index of the first NaN, else of the first greatest value.
    argmax = Argmax -> i64;
    /// The mean.
    mean = Mean -> T::Real;
    /// The variance of a population.
    var = Var -> T::Real;
    /// The standard deviation of a population.
    std = Std -> T::Real;
    /// The sum of the squares.
    sum_of_squares = SumOfSquares -> T::Sum;
    /// The 2-norm.
    norm = Norm -> T::Real;
    /// The logarithm of the sum of the exponentials, for floats.
    logsumexp = Logsumexp -> T;
    /// Whether no value is zero.
    all = All -> bool;
    /// Whether some value is not zero.
    any = Any -> bool;
    /// How many values are not zero.
    count_nonzero = CountNonzero -> i64;
}

/// The least and the greatest value.
pub fn minmax<'a, T: Element>(input: impl Into<View<'a, T>>) -> Result<(T, T)> {
    Reduce::new(Reduction::Minmax).values(&input.into().0).map(|[least, greatest]| (least, greatest))
}

/// The sum of the element-wise products of two arrays that broadcast together. For arrays of two types, see
/// [`Reduce::with`].
pub fn dot<'a, T: Element>(x: impl Into<View<'a, T>>, y: impl Into<View<'a, T>>) -> Result<T::Sum> {
    Reduce::new(Reduction::Dot).with(y).value(x)
}
