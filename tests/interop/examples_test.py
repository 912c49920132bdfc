"""Builds and runs an example. Usage: examples_test.py EXAMPLES_FOLDER TEST_CLASS"""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77
EXAMPLES = Path(sys.argv.pop(1))


class Example(unittest.TestCase):
    def build(self, name, *libraries):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        program = self.folder / name
        options = ["-Wall", "-Werror", "-o", program, "-lOpenCL", *libraries]
        subprocess.run(["cc", EXAMPLES / f"{name}.c", *options], check=True)
        return program


class OpenGl(Example):
    def test_the_window_shows_what_the_kernel_painted(self):
        program = self.build("gl_picture", "-lGL", "-lX11")
        subprocess.run(["xvfb-run", "-a", program, self.folder / "shot.ppm"], check=True)
        header, pixels = (self.folder / "shot.ppm").read_bytes().split(b"\n", 1)
        self.assertEqual(header, b"P6 256 256 255")
        expected = bytes(
            channel
            for y in reversed(range(256))
            for x in range(256)
            for channel in (x, y, 255 if (x - 128) ** 2 + (y - 128) ** 2 < 64**2 else 0)
        )
        self.assertTrue(pixels == expected, "the pixels differ")


class Vulkan(Example):
    def test_a_kernel_changes_vulkans_buffer(self):
        printed = subprocess.check_output([self.build("vulkan_buffer", "-lvulkan")], text=True)
        self.assertRegex(printed, r"(?m)^20 rounds are right, with(out)? semaphores$")


if __name__ == "__main__":
    if "OpenGl" in sys.argv and shutil.which("xvfb-run") is None:
        sys.exit(SKIPPED)
    unittest.main()
