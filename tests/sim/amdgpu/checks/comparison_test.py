"""Compares the registers with which our driver and RADV start the same work (twin.hpp).

Arguments: scripts/sim, radv-test and sabotage-test.
"""

import os
import re
import subprocess
import sys
import unittest
from collections.abc import Callable
from fnmatch import fnmatchcase

SIM, RADV, OURS = sys.argv.pop(1), sys.argv.pop(1), sys.argv.pop(1)

State = dict[str, int]

# NAME: (first bit, bits). What is left of a register keeps the register's name.
FIELDS = {
    "DISPATCH_INITIATOR": {"TUNNEL_ENABLE": (13, 1), "CS_W32_EN": (15, 1)},
    "PGM_RSRC1": {
        "VGPRS": (0, 6),
        "SGPRS": (6, 4),
        "DENORM_32": (16, 2),
        "IEEE_MODE": (23, 1),
        "FWD_PROGRESS": (31, 1),
    },
    "PGM_RSRC2": {"USER_SGPR": (1, 5)},
    "PGM_RSRC3": {"INST_PREF_SIZE": (4, 6)},
    "RESOURCE_LIMITS": {"SIMD_DEST_CNTL": (22, 1)},
    "TMPRING_SIZE": {"WAVES": (0, 12), "WAVESIZE": (12, 15)},
    "DISPATCH_SCRATCH_BASE_HI": {"SIGN_BITS": (8, 24)},
}


def lanes(state: State) -> int:
    return 32 if state["CS_W32_EN"] else 64


def has_like_scratch(ours: State, radv: State) -> bool:
    return 1 <= (ours["WAVESIZE"] / lanes(ours)) / (radv["WAVESIZE"] / lanes(radv)) < 1.05


def spreads_whole_sets(*states: State) -> bool:
    return all(state["SIMD_DEST_CNTL"] == (128 // lanes(state) % 4 == 0) for state in states)


def always(_ours: State, _radv: State) -> bool:
    return True


# Why a field may differ, and what must hold all the same.
EXPLANATIONS: dict[str, tuple[str, Callable[[State, State], bool]]] = {
    "PGM_LO": ("an address", always),
    "DISPATCH_SCRATCH_BASE_LO": ("an address", always),
    "SIGN_BITS": ("RADV does not mask the address", lambda ours, _: ours["SIGN_BITS"] == 0),
    "USER_DATA_*": ("each compiler has its own ABI", always),
    "USER_SGPR": ("each compiler has its own ABI", always),
    "[SV]GPRS": ("each compiler allocates its own registers", always),
    "INST_PREF_SIZE": ("it depends on the code's size", always),
    "DENORM_32": ("OpenCL keeps float denormals", lambda ours, _: ours["DENORM_32"] == 3),
    "IEEE_MODE": ("OpenCL quiets signalling NaNs", lambda ours, _: ours["IEEE_MODE"] == 1),
    "FWD_PROGRESS": ("a sub-group may wait for another", lambda ours, _: ours["FWD_PROGRESS"] == 1),
    "CS_W32_EN": ("RADV prefers wave64", lambda ours, _: lanes(ours) == 32),
    "SIMD_DEST_CNTL": ("both set it for a multiple of four waves", spreads_whole_sets),
    "WAVESIZE": ("the wave size, and a word that LLVM reserves in each lane", has_like_scratch),
    "WAVES": ("we size the ring for the dispatch, RADV for the chip", always),
    "DISPATCH_TUNNEL": (
        "RADV 22.3 leaves it unset, later versions write zero",
        lambda ours, _: ours["DISPATCH_TUNNEL"] == 0,
    ),
    "TUNNEL_ENABLE": (
        "RADV 25 lets a high-priority queue overtake others, and we have none",
        lambda ours, _: ours["TUNNEL_ENABLE"] == 0,
    ),
    "PIPELINESTAT_ENABLE": ("RADV 25 turns on statistics for Vulkan's queries", always),
    "TA_CS_BC_BASE_ADDR*": (
        "RADV 25 sets the border colours' table, and we use no sampler",
        always,
    ),
    "STATIC_THREAD_MGMT_SE[67]": (
        "the chip has six shader engines, and RADV 25 masks the rest",
        lambda ours, _: ours["STATIC_THREAD_MGMT_SE6"] == ours["STATIC_THREAD_MGMT_SE7"] != 0,
    ),
    "DISPATCH_INTERLEAVE": (
        "a tuning value, for which radeonsi has 256",
        lambda ours, _: ours["DISPATCH_INTERLEAVE"] in (64, 256),
    ),
}


def simulate(chip: str, *command: str, **settings: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [SIM, f"amdgpu:{chip}", *command],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )


def state_of(chip: str, program: str, **settings: str) -> State:
    run = simulate(chip, program, "[twin]", INDIUM_SIM_TRACE="dispatch", **settings)
    if run.returncode != 0:
        raise AssertionError(run.stdout + run.stderr)
    line = next(line for line in run.stderr.splitlines() if "NUM_THREAD_Y=0x2 " in line)
    state = {name: int(value, 16) for name, value in re.findall(r"(\w+)=(\w+)", line)}
    for register in FIELDS.keys() & state.keys():
        for name, (first, bits) in FIELDS[register].items():
            state[name] = state[register] >> first & (1 << bits) - 1
            state[register] -= state[name] << first
    return state


def differences(ours: State, radv: State) -> dict[str, str | None]:
    """Each field that differs, with its explanation."""
    return {
        name: next(
            (
                reason
                for pattern, (reason, holds) in EXPLANATIONS.items()
                if fnmatchcase(name, pattern) and holds(ours, radv)
            ),
            None,
        )
        for name in ours | radv
        if ours.get(name) != radv.get(name)
    }


class Comparison(unittest.TestCase):
    def test_each_difference_is_explained(self) -> None:
        for chip, mode in [("gfx900", ""), ("gfx1030", "cswave32"), ("gfx1100", "")]:
            with self.subTest(chip):
                ours, radv = state_of(chip, OURS), state_of(chip, RADV, RADV_PERFTEST=mode)
                found = differences(ours, radv)
                print(f"{chip}: {len(ours | radv) - len(found)} fields agree")
                for name, reason in found.items():
                    print(f"  {name}: ours {ours.get(name)}, RADV's {radv.get(name)}: {reason}")
                self.assertNotIn(None, found.values())
                wrong = ours | {"PGM_RSRC2": ours["PGM_RSRC2"] ^ 1 << 15}
                self.assertIsNone(differences(wrong, radv)["PGM_RSRC2"])

    def test_radv_is_held_to_the_same_rules(self) -> None:
        for chip, test, complaint in [
            ("gfx900", "[race]", "may still be running"),
            ("gfx902", "[twin]", "compute queues hang"),
        ]:
            # The shell hides the failure, and scripts/sim must fail all the same.
            script = f'INDIUM_SIM_CHIP={chip} "$0" "$1"; true'
            run = simulate("gfx900", "sh", "-c", script, RADV, test)
            self.assertEqual(run.returncode, 99)
            self.assertIn(complaint, run.stderr)


if __name__ == "__main__":
    unittest.main()
