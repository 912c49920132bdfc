"""Installs a finished build in a scratch folder, runs it, and breaks it for the doctor to explain.

Arguments: the build folder, then scripts/sim if the amdgpu driver and its simulator are built.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
SIM = sys.argv[2:]
NOBODY = 65534
PATH = "/usr/bin:/bin"


def replace_bytes(path: Path, old: bytes, new: bytes) -> None:
    """Makes a new file, as an upgrade does."""
    contents, mode = path.read_bytes(), path.stat().st_mode
    assert old in contents and len(old) == len(new)
    path.unlink()
    path.write_bytes(contents.replace(old, new))
    path.chmod(mode)


def build_id() -> bytes:
    found = re.search(rb'source_id\[\] = "(\w+)"', (BUILD / "compiler/build_info.cpp").read_bytes())
    assert found
    return found[1]


class Installed(unittest.TestCase):
    """Each test has a copy of the installation, away from the prefix that it was built for."""

    staged: Path

    @classmethod
    def setUpClass(cls) -> None:
        os.umask(0o022)
        cls.staged = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        command = ["meson", "install", "--quiet", "--no-rebuild", "--destdir", str(cls.staged)]
        subprocess.run(command, cwd=BUILD, check=True)

    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scratch.chmod(0o755)
        self.root = self.scratch / "moved here"
        shutil.copytree(self.staged, self.root, symlinks=True, copy_function=os.link)
        self.root.chmod(0o755)
        self.library, self.compiler, self.doctor, self.icd = map(
            self.find, ["libIndiumOpenCL.so.1", "indium-compiler", "indium-doctor", "indium.icd"]
        )
        self.icd.unlink()
        self.icd.write_text(f"{self.library}\n")
        self.home = self.scratch / "home"
        self.home.mkdir()
        self.home.chmod(0o777)
        self.env = {"PATH": PATH, "HOME": str(self.home), "OCL_ICD_VENDORS": str(self.icd.parent)}

    def find(self, name: str) -> Path:
        (path,) = self.root.rglob(name)
        return path

    def run_as_user(self, *command: str | Path, **settings: str) -> str:
        """Root may open anything, so it would see no want of permission."""
        user = NOBODY if os.geteuid() == 0 else None
        result = subprocess.run(
            command,
            env=self.env | settings,
            cwd="/",
            user=user,
            group=user,
            extra_groups=[] if user else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        return f"{result.stdout}status {result.returncode}"

    def assert_has(self, report: str, *texts: str) -> None:
        for text in texts:
            self.assertTrue(text in report, f"no '{text}' in:\n{report}")

    def expect(self, *texts: str, **settings: str) -> None:
        self.assert_has(self.run_as_user(self.doctor, **settings), *texts)

    def expect_problem(self, subject: str, *texts: str, **settings: str) -> None:
        self.expect(f"PROBLEM  {subject}: ", *texts, "status 1", **settings)


class Installation(Installed):
    def test_the_icd_file_names_the_library_without_destdir(self) -> None:
        named = next(self.staged.rglob("indium.icd")).read_text()
        self.assertEqual(named, f"/{self.library.relative_to(self.root)}\n")

    def test_nothing_refers_to_the_checkout(self) -> None:
        options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
        if {option["name"]: option["value"] for option in options}["debug"]:
            self.skipTest("debug information names the sources")
        for path in filter(Path.is_file, self.staged.rglob("*")):
            self.assertFalse(bytes(BUILD) in path.read_bytes(), path)

    def test_each_command_has_a_manual_page_with_its_options(self) -> None:
        for command in self.doctor.parent.iterdir():
            page = self.find(f"{command.name}.1").read_text().replace("\\-", "-")
            options = re.findall(r"--[a-z-]+", self.run_as_user(command, "--help"))
            self.assert_has(page, *options)

    def test_no_program_is_taken_from_above_its_folder(self) -> None:
        for folder in [*self.library.parents[:3], *self.compiler.parents[:3]]:
            for name in ["compiler/program/indium-compiler", "drivers/intel/indium-igc"]:
                if not (folder / name).exists():
                    (folder / name).parent.mkdir(parents=True)
                    (folder / name).symlink_to("/bin/false")
        self.expect("No problems")
        if any(self.staged.rglob("indium-igc")):
            source = self.scratch / "k.cl"
            source.write_text("kernel void k(global int* p) { *p = 1; }")
            report = self.run_as_user(
                self.compiler, "--driver", "intel", "-e", "code", source, INDIUM_INTEL_IGC_DIR="/"
            )
            # Only the real indium-igc gets as far as to miss IGC.
            self.assert_has(report, "lacks libocloc.so")

    def start_application(self) -> Callable[[int], str]:
        """It has run the kernel of factor 2 from a warm cache, and so has no compiler running."""
        command = [sys.executable, str(Path(__file__).with_name("client.py"))]
        env = self.env | {"PYOPENCL_NO_CACHE": "1", "HOME": str(self.scratch)}
        subprocess.run(command, env=env, input=b"2 Indium\n", check=True, capture_output=True)
        pipe = subprocess.PIPE
        client = self.enterContext(
            subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True, bufsize=1)
        )

        def run_kernel(factor: int) -> str:
            assert client.stdin and client.stdout
            client.stdin.write(f"{factor} Indium\n")
            return str(client.stdout.readline())

        self.assertEqual(run_kernel(2), "right\n")
        return run_kernel

    def test_an_upgrade_under_a_running_program(self) -> None:
        run_kernel = self.start_application()
        for path in [self.library, self.compiler]:
            replace_bytes(path, build_id(), build_id()[::-1])
        self.assert_has(run_kernel(3), "restart the application")
        self.assertEqual(run_kernel(2), "right\n")
        self.expect("No problems")

    def test_a_removal_under_a_running_program(self) -> None:
        run_kernel = self.start_application()
        self.library.unlink()
        self.compiler.unlink()
        self.assert_has(run_kernel(3), f"cannot start {self.library.parent}/")


class Doctor(Installed):
    def test_a_sound_installation(self) -> None:
        self.expect(
            f"ok       ICD file: {self.icd}",
            f"ok       library: {self.library}",
            "ok       loader: libOpenCL.so.1 offers Indium",
            "ok       kernel: runs on llvmpipe",
            f"built by {self.root}",
            f"ok       cache: {self.home}/.cache/indium",
            "No problems.\nstatus 0",
        )

    def test_usage(self) -> None:
        self.assert_has(self.run_as_user(self.doctor, "--dev"), "Usage:", "status 2")

    def test_each_way_to_name_the_icd(self) -> None:
        folder = str(self.icd.parent)
        self.expect("No problems", OCL_ICD_VENDORS=str(self.icd))
        self.expect("No problems", OCL_ICD_VENDORS=str(self.library))
        self.expect("No problems", OCL_ICD_VENDORS="", OPENCL_VENDOR_PATH=folder)

    def test_icd_file(self) -> None:
        shutil.copy(self.icd, self.icd.with_name("old.icd"))
        self.expect("listed more than once")
        self.icd.with_name("old.icd").unlink()
        self.icd.write_text("")
        self.expect_problem("ICD file", "it is empty")
        self.icd.chmod(0)
        self.expect_problem("ICD file", "Permission denied")
        self.icd.unlink()
        self.expect_problem("ICD file", "none in OCL_ICD_VENDORS=", "does not offer Indium")

    def test_library(self) -> None:
        replace_bytes(self.library, b"libstdc++.so.6", b"libstdc++.so.X")
        self.expect_problem("library", "libstdc++.so.X: cannot open")
        self.library.unlink()
        self.expect_problem("library", "No such file", f"correct {self.icd}")

    def test_no_loader(self) -> None:
        replace_bytes(self.doctor, b"libOpenCL.so.1", b"libOpenCL.so.X")
        self.expect_problem("loader", "ocl-icd-libopencl1", "ok       kernel")

    def test_another_icd_that_crashes(self) -> None:
        broken = self.scratch / "broken.so"
        subprocess.run(
            ["c++", "-shared", "-fPIC", "-xc++", "-", "-o", broken],
            input=b"[[gnu::constructor]] void start() { __builtin_abort(); }",
            check=True,
        )
        self.icd.with_name("broken.icd").write_text(f"{broken}\n")
        self.expect_problem("loader", "Aborted", "ICDs may be broken", "ok       kernel")

    def test_indium_enable(self) -> None:
        for value, texts in {
            "": ["enables no driver", "would offer llvmpipe (", "Set INDIUM_ENABLE=llvmpipe"],
            "lvmpipe": ["unknown driver 'lvmpipe'"],
            "llvmpipe:7": ["no device llvmpipe:7 among 1"],
        }.items():
            self.expect_problem("INDIUM_ENABLE", *texts, INDIUM_ENABLE=value)

    def test_device_nodes(self) -> None:
        folder = self.scratch / "dev"
        (folder / "dri").mkdir(parents=True)
        for name, mode in {"dri/renderD128": 0o666, "dri/renderD129": 0o060, "nvidia0": 0}.items():
            (folder / name).touch()
            (folder / name).chmod(mode)
        if os.geteuid() == 0:
            shutil.chown(folder / "dri/renderD129", group="video")
        self.assert_has(
            self.run_as_user(self.doctor, "--dev", folder),
            f"ok       GPU node: {folder}/dri/renderD128",
            f"you may not open {folder}/dri/renderD129\n           Join the group '",
            f"you may not open {folder}/nvidia0\n           Give it a group",
        )

    def test_missing_libraries(self) -> None:
        if b"libcuda.so.1" in self.library.read_bytes():
            replace_bytes(self.library, b"libcuda.so.1", b"libcuda.so.X")
            self.expect_problem("nvidia", "libcuda.so.X: cannot open", INDIUM_ENABLE="nvidia")
        replace_bytes(self.library, b"libsleef.so.3", b"libsleef.so.X")
        self.expect_problem("kernel", "libsleef.so.X: cannot open", "Debian's libsleef3")

    def test_compiler(self) -> None:
        replace_bytes(self.compiler, build_id(), build_id()[::-1])
        self.expect_problem("kernel", "indium-compiler from one build")
        replace_bytes(self.compiler, b"libclang-cpp.so", b"libclang-xxx.so")
        self.expect_problem("kernel", "libclang-xxx.so", "library that the compiler lacks")
        self.compiler.unlink()
        self.expect_problem("kernel", "indium-compiler: No such file", "set INDIUM_COMPILER")

    def test_cache(self) -> None:
        self.expect("note     cache: there is none", "status 0", HOME="")
        self.expect("INDIUM_CACHE_SIZE turns it off", "status 0", INDIUM_CACHE_SIZE="0")
        self.expect_problem("cache", "keeps nothing", INDIUM_CACHE_DIR=str(self.icd))
        self.expect("entries: 1\n")
        folder = self.home / ".cache/indium"
        foreign = folder / f"{'0' * 32}.indium"
        foreign.touch()
        foreign.chmod(0o666)
        self.expect("entries: 2\n", "another user can write them: 1")
        folder.chmod(0o500)
        self.expect_problem("cache", "Permission denied")

    @unittest.skipUnless(SIM, "no simulator")
    def test_a_simulated_gpu(self) -> None:
        replace_bytes(self.compiler, b"spirv64-mesa3d-.spv", b"spirv64-mesa3d-.xxx")
        for setting, texts in {
            "INDIUM_ENABLE=amdgpu": ["ok       kernel: runs on amdgpu", "No problems"],
            "INDIUM_ENABLE=llvmpipe": ["would offer amdgpu", "Set INDIUM_ENABLE=llvmpipe,amdgpu"],
            "INDIUM_SIM_DENY=1": ["PROBLEM  amdgpu: no device", "Permission denied; join"],
            f"INDIUM_COMPILER={self.compiler}": ["PROBLEM  kernel", "Install libclc"],
        }.items():
            command = [*SIM, "amdgpu:gfx1030", "env", setting, "indium-doctor"]
            env = self.env | {"INDIUM_SIM_BUILD": str(BUILD)}
            result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
            self.assert_has(result.stdout + result.stderr, *texts)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
