import unittest

import layers

C_DOOR = "include/warpfold/warpfold.h"
CORE = "include/warpfold/core/a.hpp"
OPS = "include/warpfold/ops/a.hpp"
WARP = "include/warpfold/warp/a.cuh"
DEVICE = "include/warpfold/device/a.cuh"
GPU_PLAN = "include/warpfold/device/plan/a.hpp"
HOST = "include/warpfold/host/a.hpp"
CPP_DOOR = "include/warpfold/warpfold.hpp"
CUDA_DOOR = "include/warpfold/warpfold.cuh"
PLAN = "src/plan/a.hpp"
CPU = "src/cpu/backend.hpp"
CUDA = "src/cuda/backend.hpp"
API = "src/api/a.hpp"
CLI = "cli/io/a.hpp"
EXAMPLE = "examples/a.cu"
TEST = "tests/a.hpp"
TREE = (
    C_DOOR,
    CORE,
    OPS,
    GPU_PLAN,
    WARP,
    DEVICE,
    HOST,
    CPP_DOOR,
    CUDA_DOOR,
    PLAN,
    CPU,
    CUDA,
    API,
    CLI,
    EXAMPLE,
    TEST,
)


def check(path: str, text: str) -> list[str]:
    return list(layers.violations(path, dict.fromkeys(TREE, "") | {path: text}))


class LayersTest(unittest.TestCase):
    def test_accepts_includes_that_point_down(self) -> None:
        for path, header in [
            (CORE, '"warpfold/warpfold.h"'),
            (DEVICE, '"warpfold/warp/a.cuh"'),
            (DEVICE, "<cuda_runtime.h>"),
            (DEVICE, '"warpfold/device/plan/a.hpp"'),
            (layers.STANDARD_LIBRARY, "<cuda/std/limits>"),
            (HOST, '"warpfold/ops/a.hpp"'),
            (CUDA, '"warpfold/device/a.cuh"'),
            (API, '"cuda/backend.hpp"'),
            (CLI, "<warpfold/warpfold.hpp>"),
            ("cli/main.cpp", '"io/a.hpp"'),
            (EXAMPLE, "<warpfold/warpfold.cuh>"),
            (TEST, '"plan/a.hpp"'),
        ]:
            with self.subTest(path=path, header=header):
                self.assertEqual(check(path, f"#include {header}"), [])

    def test_refuses_the_others_by_their_rule(self) -> None:
        for path, header, rule in [
            (CORE, '"warpfold/ops/a.hpp"', "layers before it"),
            (CORE, '"../ops/a.hpp"', "layers before it"),
            (WARP, "<warpfold/device/a.cuh>", "layers before it"),
            (DEVICE, '"warpfold/host/a.hpp"', "layers before it"),
            (HOST, '"plan/a.hpp"', "layers before it"),
            (CPU, '"cuda/backend.hpp"', "layers before it"),
            (API, '"cli/io/a.hpp"', "layers before it"),
            (API, '"tests/a.hpp"', "layers before it"),
            (CUDA, '"cpu/backend.hpp"', "sibling"),
            (HOST, '"warpfold/warp/a.cuh"', "without the CUDA toolkit"),
            (GPU_PLAN, "<cuda_runtime.h>", "without the CUDA toolkit"),
            (GPU_PLAN, '"warpfold/device/a.cuh"', "layers before it"),
            (OPS, "<cuda_fp16.h>", "without the CUDA toolkit"),
            (CORE, "<cuda/std/limits>", "without the CUDA toolkit"),
            (CLI, "<warpfold/warpfold.cuh>", "without the CUDA toolkit"),
            (CLI, "<warpfold/core/a.hpp>", "front doors"),
            (EXAMPLE, '"api/a.hpp"', "front doors"),
        ]:
            with self.subTest(path=path, header=header):
                (message,) = check(path, f"#pragma once\n  #  include {header}")
                self.assertIn(f"{path}:2:", message)
                self.assertIn(rule, message)

    def test_a_new_folder_needs_a_place(self) -> None:
        (message,) = check("src/planner/a.cpp", "")
        self.assertIn("in no layer", message)
