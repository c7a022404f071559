import unittest

from kernel_budget import MAX_INSTRUCTIONS, Kernel, read_kernels, violations

SUM = "reduce_rows_kernel<source<typed_elements<float, unchanged> >, sum<float>, result_writer<sum_family> >"
MASKED_SUM = (
    "reduce_tiles_kernel<source<any_elements<float> >, masked<sum<float> >, result_writer<sum_family> >"
)

DUMP = """
    c    4280   f800  0 80   PROGBITS        6    3  2f .text.first
    d   13a80    400  0 80   PROGBITS        6    3  30 .text.second
    e   13e80    210  0  4   PROGBITS        2    0   c .nv.constant0.first
.nv.info.first
.nv.info.second
\tSpillRefill 0x10
\tSpillRefill 0x90
"""


class KernelBudgetTest(unittest.TestCase):
    def test_reads_sizes_and_spills(self):
        self.assertEqual(read_kernels(DUMP.splitlines()), [Kernel("first", 3968), Kernel("second", 64, 2)])

    def test_only_a_hot_kernel_may_not_spill(self):
        self.assertEqual(list(violations([Kernel(SUM, 10), Kernel(MASKED_SUM, 10, 3)])), [])
        self.assertIn("spills registers in 3", *violations([Kernel(SUM, 10, 3)]))

    def test_every_kernel_counts_towards_the_size(self):
        self.assertIn("the budget is", *violations([Kernel(SUM, 1), Kernel(MASKED_SUM, MAX_INSTRUCTIONS)]))

    def test_a_library_without_hot_kernels_fails(self):
        self.assertIn("found no hot kernel", *violations([]))
