"""Checks which chips the driver takes, and the code that it makes for each.

Arguments: the source root and the build folder.
"""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT, BUILD = Path(sys.argv.pop(1)), Path(sys.argv.pop(1))
FEATURES = ROOT / "tests/gpu/features.cl"


def report_with(setting: str) -> str:
    command = [str(ROOT / "scripts/sim"), "amdgpu:gfx900", "env", setting, "indium-selftest"]
    environment = {**os.environ, "INDIUM_SIM_BUILD": str(BUILD)}
    run = subprocess.run(
        [*command, "amdgpu"], env=environment, capture_output=True, text=True, check=False
    )
    return f"{run.stdout}{run.stderr}status {run.returncode}"


def assembly(target: str, kernel: str, *build_options: str) -> str:
    compiler = str(BUILD / "compiler/program/indium-compiler")
    options = ["--driver", "amdgpu", "--target", target, "--kernel", kernel, "--emit", "asm"]
    command = [compiler, *options, *build_options, "-cl-std=CL3.0", str(FEATURES)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Driver(unittest.TestCase):
    def test_an_absent_device_is_explained(self) -> None:
        for setting, reason in {
            "INDIUM_SIM_CHIP=gfx803": "Fiji or Polaris (gfx803) is not supported",
            "INDIUM_SIM_CHIP=gfx902": "Raven (gfx902) is not supported",
            "INDIUM_SIM_CHIP=gfx1201": "Navi 4x (gfx12) is not supported; try Mesa's Rusticl",
            "INDIUM_SIM_DENY=1": "Permission denied; join the group",
        }.items():
            report = report_with(setting)
            for text in ["amdgpu: no device", reason, "status 1"]:
                self.assertIn(text, report)

    def test_shared_addresses_need_no_pinned_pages(self) -> None:
        report = report_with("INDIUM_SIM_TRACE=ioctl")
        self.assertRegex(report, r"host USM \.+ ok")
        create, wrap = "ioctl 0x40\n", "ioctl 0x51\n"  # AMDGPU_GEM_CREATE and _USERPTR.
        self.assertIn(create, report)
        self.assertNotIn(wrap, report)

    def test_features_get_their_instructions(self) -> None:
        for target, kernel, patterns in [
            ("gfx906", "native_math", "v_sin_f32 v_rsq_f32"),
            ("gfx90c", "groups", "ds_bpermute_b32 v_mbcnt_hi s_barrier"),
            ("gfx1036", "halves", "v_pk_fma_f16"),
            ("gfx1103", "atomics", "global_atomic_cmpswap ds_min_rtn_i64"),
            ("gfx1032", "arguments", r"private_segment_fixed_size\s0 workgroup_size:\s128"),
        ]:
            text = assembly(target, kernel)
            for pattern in patterns.split():
                self.assertTrue(re.search(pattern, text), f"{kernel} lacks {pattern}")

    def test_subnormals_are_flushed_on_request(self) -> None:
        mode = r"float_denorm_mode_32\s"
        self.assertRegex(assembly("gfx900", "native_math"), mode + "3")
        self.assertRegex(assembly("gfx900", "native_math", "-cl-denorms-are-zero"), mode + "0")

    def test_an_unknown_target_is_refused(self) -> None:
        with self.assertRaises(subprocess.CalledProcessError) as refusal:
            assembly("gfx1013", "halves")
        self.assertIn("invalid amdgpu target 'gfx1013'", refusal.exception.stderr)


if __name__ == "__main__":
    unittest.main()
