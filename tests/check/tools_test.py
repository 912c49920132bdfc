"""Runs indium-check, indium-profile and gdb as users do. Usage: tools_test.py ROOT BUILD"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop()).resolve()
ROOT = Path(sys.argv.pop()).resolve()
SKIPPED = 77
PYTHON = "/usr/bin/python3"

PRELUDE = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue, other = cl.CommandQueue(context), cl.CommandQueue(context)
def build(source, options=""):
    return cl.Program(context, '#line 1 "k.cl"' + source).build(options, cache_dir=False)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(64, dtype="i"))
"""


class Tools(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def shell(self, command, **environment):
        path = f"{BUILD}/tools:{BUILD}/compiler/program:{os.environ['PATH']}"
        return subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=os.environ | {"PATH": path, "TMPDIR": str(self.folder)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )

    def program(self, text):
        (self.folder / "program.py").write_text(PRELUDE + text)
        return f"{PYTHON} program.py"

    def test_the_first_kernel_gives_what_its_page_shows(self):
        shutil.copy(ROOT / "examples/first_kernel.c", self.folder)
        self.follow("docs/first-kernel.md")

    def test_the_tutorial_gives_what_it_shows(self):
        shutil.copytree(ROOT / "examples/smooth", self.folder, dirs_exist_ok=True)
        self.follow("docs/tutorial.md")

    def follow(self, page):
        text = (ROOT / page).read_text()
        blocks = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks, re.MULTILINE)
        self.assertGreater(len(steps), 5)
        for command, shown in steps:
            with self.subTest(command):
                pattern = ".*".join(map(re.escape, re.split(r"\n?\.\.\.\n?", shown)))
                self.assertRegex(self.shell(command).stdout, rf"(?s)\A{pattern}\Z")

    def test_the_exit_status_is_the_commands_unless_a_fault_is_found(self):
        command = self.program('''
build("""
kernel void k(global int* a) { a[0] /= a[get_global_id(0)]; }""").k(queue, (1,), None, buffer)
queue.finish()''')
        self.assertEqual(self.shell(f"indium-check {command}").returncode, 1)
        self.assertEqual(self.shell(f"indium-check sh -c '{command}; exit 5'").returncode, 5)
        quiet = self.shell(f"indium-check --checks bounds,races {command}")
        self.assertEqual((quiet.returncode, quiet.stdout), (0, ""))
        self.assertEqual(self.shell("indium-profile sh -c 'exit 5'").returncode, 5)

    def test_wrong_usage_and_idle_commands_are_explained(self):
        for command, status, words in [
            ("indium-check true", 0, "no kernel was checked"),
            ("indium-check --checks bonds true", 2, "'bonds' is none of"),
            ("indium-check", 2, "command"),
            ("indium-check ./missing", 127, "missing"),
            ("indium-profile true", 0, "did no work"),
            ("indium-profile --kernels many true", 2, "'many'"),
        ]:
            with self.subTest(command):
                result = self.shell(command)
                self.assertEqual(result.returncode, status)
                self.assertIn(words, result.stdout)

    def test_a_trace_has_queues_and_dependencies(self):
        command = self.program('''
first = build("""
kernel void twice(global int* a) { a[get_global_id(0)] *= 2; }""").twice(queue, (64,), None, buffer)
cl.enqueue_copy(other, np.empty(64, "i"), buffer, wait_for=[first])''')
        result = self.shell(f"indium-profile --trace t.json --output t.txt {command}")
        self.assertEqual((result.returncode, result.stdout), (0, ""))
        self.assertRegex((self.folder / "t.txt").read_text(), r" 256 .* clEnqueueReadBuffer")
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        kernel, read = (
            next(each for each in events if each["name"] == name)
            for name in ("twice", "clEnqueueReadBuffer")
        )
        self.assertNotEqual(kernel["tid"], read["tid"])
        self.assertLessEqual(kernel["ts"] + kernel["dur"], read["ts"] + 0.001)
        start, end = (next(each for each in events if each["ph"] == phase) for phase in "sf")
        self.assertEqual((start["tid"], end["tid"]), (kernel["tid"], read["tid"]))
        self.assertEqual(start["id"], end["id"])

    def test_remarks_name_their_lines(self):
        (self.folder / "k.cl").write_text("""kernel void k(global int* a, global int* b, int n) {
  int i = get_global_id(0), sum = 0;
  for (int k = 0; k < b[i]; k++) sum += k ^ sum;
  sum += b[b[i]];
  sum += b[3 * i];
  sum += b[(i + 1) % n];
  a[i] = sum;
}""")
        target = "--target 'features=avx,avx2,fma bits=256 width=8'"
        said = self.shell(f"indium-compiler --emit remarks {target} k.cl").stdout
        for line, remark in enumerate(["masked loop", "gather", "strided load", "guarded load"], 3):
            self.assertRegex(said, rf"k\.cl:{line}: .*\n(  .*\n)*  {remark}")

    def test_gdb_shows_variables_across_barriers_and_calls(self):
        command = self.program('''
build("""
typedef struct { int first; float2 rest; } Pair;
int twice(int value) {
  int result = 2 * value;
  return result;
}
kernel void k(global int* a) {
  local int tile[16];
  Pair pair = {a[get_global_id(0)], (float2)(1, 2)};
  tile[get_local_id(0)] = pair.first;
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] = twice(tile[15 - get_local_id(0)]);
}""", "-g -cl-opt-disable").k(queue, (64,), (16,), buffer)
queue.finish()''')
        steps = ["set breakpoint pending on", "break k.cl:4 if value == 29", "run", "print result"]
        steps += ["up", "print pair", "print local_id", "print group_id[0]"]
        options = " ".join(f"-ex '{step}'" for step in steps)
        said = self.shell(f"gdb -nx -batch {options} --args {command}").stdout
        self.assertRegex(said, r"twice \(value=29\) at .*k\.cl:4")
        self.assertEqual(
            re.findall(r"^\$\d = (.*)", said, re.MULTILINE),
            ["58", "{first = 18, rest = {1, 2}}", "{2, 0, 0}", "1"],
        )


if __name__ == "__main__":
    if (
        shutil.which("gdb") is None
        or subprocess.run([PYTHON, "-c", "import pyopencl"], check=False).returncode != 0
    ):
        sys.exit(SKIPPED)
    unittest.main()
