import unittest

import batches


def faulting(word):
    def faulty_lines(text):
        return [number for number, line in enumerate(text.splitlines(), start=1) if word in line] or None

    return faulty_lines


class BatchesTest(unittest.TestCase):
    def test_drops_repeated_includes_but_not_a_files_own_duplicate(self):
        text, starts = batches.join(["#include <a>\none", "#include <a>\n#include <a>\n#include <b>\n"])
        self.assertEqual(text, "#include <a>\none\n\n#include <a>\n#include <b>\n")
        self.assertEqual(starts, [1, 3])

    def test_only_faulted_files_are_suspects(self):
        sources = {"a": "1\n2\n", "b": "bad\n3\n", "c": "4\n", "d": "5\nbad\n"}
        self.assertEqual(batches.suspects(sources, faulting("bad")), ["b", "d"])
        self.assertEqual(batches.suspects(sources, faulting("absent")), [])

    def test_a_file_that_never_passed_is_a_suspect(self):
        self.assertEqual(batches.suspects({"a": "1", "b": "bad"}, faulting("bad")), ["a", "b"])
        self.assertEqual(batches.suspects({"a": "1", "b": "2", "c": "3"}, lambda _: []), ["a", "b", "c"])

    def test_some_files_cannot_be_joined(self):
        for text in ("int main() {}", "\n#define A 1", "using std::int64_t;", "namespace a = b;"):
            self.assertFalse(batches.can_join(text), text)
        self.assertTrue(batches.can_join("using values = std::vector<int>;\nusing enum reduction;"))
