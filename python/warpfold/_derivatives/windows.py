"""Windows, in which a value can count towards many results.

Summing each value's windows one by one would take memory that depends on the data. So the axis gets a segment
tree, and each window is the union of at most two of its nodes a level. A result's gradient is added to those
nodes, and flows down from them to the values. Unlike a difference of prefix sums, that neither cancels nor
lets a NaN reach other windows.
"""

from math import inf

from .._frameworks.abstract import Abstract
from .._types import Array
from .divisions import Division, by_labels
from .linear import Linear, both, chain, sum_of, weighing


class Windows(Division):
    extreme = "max"
    """The reduction whose result `equality` compares with."""

    def weighted_sum(
        self,
        source: Abstract,
        dtype: str,
        formula: str = "copy",
        x: Array | None = None,
        statistic: Array | None = None,
        where: Array | None = None,
    ) -> Linear:
        """Splits each formula into a factor that depends on the value, and one that depends on the window."""
        backend, xp = self.backend, self.backend.xp
        values, results = Abstract(self.shape, dtype), Abstract(self.result_shape, dtype)
        total = Linear(
            lambda terms: self.reduce("sum", terms), lambda sums: self._tree(dtype).transpose(sums)
        )
        if x is None:
            return chain(weighing(backend, source, values, where=where), total)
        where = both(where, self._is_in_a_window())

        def of_value(formula: str, x: Array = None, y: Array = None) -> Linear:
            return weighing(backend, source, values, formula, x, y, where)

        def of_window(formula: str, x: Array = None, where: Array = None) -> Linear:
            return weighing(backend, results, results, formula, x, where=where)

        if statistic is None:
            return chain(of_value(formula, x), total)
        if formula == "ratio":
            return chain(of_value("product", x), total, of_window("quotient", statistic))
        if formula == "difference":
            means = chain(of_value("copy"), total, of_window("product", -statistic))
            return sum_of(chain(of_value("product", x), total), means)
        if formula == "cofactor":
            # The statistic counts a window's zeros. With two or more, all its slopes are 0.
            cases = ((backend.full((), zeros, dtype), statistic == zeros) for zeros in (0, 1))
            return sum_of(
                *(chain(of_value(formula, x, y), total, of_window("copy", where=has)) for y, has in cases)
            )
        # The other two factor through each node's extreme p: f(x, statistic) = f(x, p) f(p, statistic).
        peaks = xp.where(both(where, ~xp.isnan(x)), x, inf if self.extreme == "min" else -inf)
        if formula == "exponential":  # inf - inf would be NaN.
            peaks, statistic = xp.nan_to_num(peaks), xp.where(statistic == -inf, 0, statistic)
        return chain(of_value("copy"), self._tree(dtype, formula, peaks, statistic))

    def _is_in_a_window(self) -> Array:
        length = self.shape[self.axes[0]]
        opened, closed = (
            self.backend.call("bincount", labels=self.parts[role], group_count=length)
            for role in ("begins", "ends")
        )
        return self.along_axes(self.backend.call("cumulative_sum", x=opened - closed) > 0)

    def _tree(
        self,
        dtype: str,
        formula: str = "copy",
        peaks: Array | None = None,
        statistic: Array | None = None,
        level: int = 0,
    ) -> Linear:
        """Maps the nodes of 2**level values to what they, and the nodes above them, add to each window."""
        backend, xp, axis = self.backend, self.backend.xp, self.axes[0]
        count = int(self.shape[axis]) >> level
        shape = (*self.shape[:axis], count, *self.shape[axis + 1 :])
        results = Abstract(self.result_shape, dtype)
        first = -((-backend.as_indices(self.parts["begins"])) >> level)
        end = backend.as_indices(self.parts["ends"]) >> level

        maps = []
        for bound, node in ((first, first), (end, end - 1)):
            is_used = (first < end) & (bound & 1 == 1)  # Otherwise the node's parent is in the window too.
            windows = by_labels(backend, self.result_shape, self.axes, xp.where(is_used, node, -1), count)
            pick = windows.total.transposed
            if peaks is not None:
                where = windows.along_axes(is_used)
                pick = chain(
                    pick, weighing(backend, results, results, formula, pick.apply(peaks), statistic, where)
                )
            maps.append(pick)
        if count > 1:
            pairs = by_labels(backend, shape, self.axes, backend.arange(count) >> 1, count >> 1)
            above = None if peaks is None else pairs.reduce(self.extreme, peaks)
            rise = pairs.weighted_sum(Abstract(shape, dtype), dtype, formula, peaks, above)
            maps.append(chain(rise, self._tree(dtype, formula, above, statistic, level + 1)))
        return sum_of(*maps)
