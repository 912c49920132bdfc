"""Checks which Vulkan devices are listed, and what is said of the others.

Argument: scripts/sim.
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SIM = sys.argv.pop(1)


def run(chip, *words):
    command = [SIM, f"vulkan:{chip}", "env", "INDIUM_VULKAN_LOADER=0", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def manifest_of(chip):
    return Path(run(chip, "printenv", "VK_DRIVER_FILES").strip())


def devices(*settings):
    return re.findall(r"kernel: runs on (\w+)", run("gfx1030", *settings, "indium-doctor"))


class Discovery(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_a_missing_feature_is_named(self):
        report = run("lavapipe", "INDIUM_VULKAN_WITHOUT=shaderInt64,shaderInt8", "indium-doctor")
        self.assertIn("it lacks shaderInt64, shaderInt8", report)

    def test_a_gpu_belongs_to_the_first_driver_that_has_it(self):
        self.assertEqual(devices("INDIUM_ENABLE=amdgpu,vulkan"), ["amdgpu"])
        self.assertEqual(devices("INDIUM_ENABLE=vulkan,amdgpu"), ["vulkan"])

    def test_each_vulkan_driver_adds_its_device(self):
        both = f"VK_DRIVER_FILES={manifest_of('gfx1030')}:{manifest_of('lavapipe')}"
        self.assertEqual(devices(both), ["vulkan", "vulkan"])

    def test_a_bad_manifest_is_explained_and_hides_no_other(self):
        (self.folder / "a.json").write_text("{")
        (self.folder / "b.json").write_text(json.dumps({"ICD": {"library_path": "absent.so"}}))
        places = f"VK_DRIVER_FILES={self.folder}:{manifest_of('lavapipe')}"
        report = run("lavapipe", places, "INDIUM_DEBUG=drivers", "indium-doctor")
        for text in ["a.json: ", "absent.so: ", "vulkan (llvmpipe"]:
            self.assertIn(text, report)

    def test_a_driver_on_the_cpu_is_used_only_by_name(self):
        installed = self.folder / "vulkan/icd.d"
        installed.mkdir(parents=True)
        (installed / "a.json").write_text(json.dumps({"ICD": {"library_path": "libvulkan_lvp.so"}}))
        report = run(
            "lavapipe", "VK_DRIVER_FILES=", f"XDG_DATA_DIRS={self.folder}", "indium-doctor"
        )
        self.assertIn("it runs on the CPU; name it in VK_DRIVER_FILES", report)

    def test_pipelines_are_cached(self):
        settings = [f"INDIUM_CACHE_DIR={self.folder}", "INDIUM_DEBUG=cache"]
        self.assertIn(
            "cache miss: a pipeline", run("gfx1030", *settings, "indium-selftest", "vulkan")
        )
        self.assertIn(
            "cache hit: a pipeline", run("gfx1030", *settings, "indium-selftest", "vulkan")
        )


if __name__ == "__main__":
    unittest.main()
