"""Runs Intel's own OpenCL driver, NEO, on the simulator, and compares our batches with its."""

import shlex
import subprocess
import sys
import unittest
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from simulator import CHIP, simulate

NEO = Path("/etc/OpenCL/vendors/intel.icd")
SKIPPED = 77

Command = tuple[str, dict[str, int]]
State = dict[str, int]

# Only whether these are set is compared.
ADDRESSES = ["*Base", "*Address", "*.ScratchPointer"]

# Why a field may differ, on every chip or on one. A pattern matches "FIELD: OURS, NEO'S".
DIFFERENCES = {
    "all": {
        "*.PayloadStart: *": "NEO has one heap for all payloads. Ours follow their batch.",
        "*_LOAD.Start: *": "So do our descriptors.",
        "*.KernelStart: 0x0, *": "Each of our kernels is an instruction heap of its own.",
        "STATE_BASE_ADDRESS.[DI]*Size: *": "Our heaps are bounded by what they hold.",
        "*.CrossThreadRegisters: *": "Our arguments and hidden fields are laid out otherwise.",
        "*.PayloadLength: *": "It follows from that, by a formula that is checked for both.",
        "*.ScratchSize: *": "Two front ends make two kernels, which spill differently.",
        "*.StackSize: *": "Both drivers repeat the scratch size there, which is checked.",
        "*.BindingTable*: 0x0, *": "Our kernels are stateless.",
        "*.Bindless*: 0x0, *": "We leave the bindless heaps alone, for the same reason.",
        "*Mocs: 0x2, 0x0": "NEO leaves the cache policy of four heaps at zero. We name one.",
        "flush *: 0x1, 0x0": "We flush and invalidate more, as Mesa does.",
        "flush at the end.Data: *": "NEO counts its batches. Each of ours has its own flag.",
        "flush at the end.Notify: 0x0, 0x1": "We wait through i915, and need no interrupt.",
        "flush before STATE_BASE_ADDRESS.PostSync: 0x3, 0x0": "We time every batch.",
    },
    "skl": {
        "*Mocs: 0x2, 0x3": "We take the entry that i915 defines as cached. NEO's is gmmlib's.",
        "register 0x2580.Data: 0x60002, 0x60000": "We are preempted between groups, not within.",
        "STATE_SIP.*: 0x0, *": "So we need no system routine,",
        "GPGPU_CSR_BASE_ADDRESS.*: 0x0, *": "and no save area.",
        "register 0x7034.Data: 0x60000321, 0x80000340": "We always keep local memory in L3.",
        "3DSTATE_CC_STATE_POINTERS.Sent: 0x1, 0x0": "An erratum that Mesa heeds.",
        "flush before STATE_BASE_ADDRESS.TextureCacheInvalidate: 0x0, 0x1": "Ours comes after.",
    },
    "icl": {
        "register 0x2580.Data: 0x60002, 0x60000": "We are preempted between groups, not within.",
        "*.DisablePreemption: 0x1, 0x0": "Each kernel says so too.",
        "STATE_SIP.*: 0x0, *": "So we need no system routine,",
        "GPGPU_CSR_BASE_ADDRESS.*: 0x0, *": "and no save area.",
        "*.MaxThreads: 0x187, 0x1bf": "An EU has seven threads. NEO counts its eight IDs.",
        "PIPELINE_SELECT.Mask: 0x13, 0x53": "We leave the media sampler's power gating alone.",
        "flush before STATE_BASE_ADDRESS.TextureCacheInvalidate: 0x0, 0x1": "Ours comes after.",
    },
    "tgl": {
        "*.MaxThreads: 0x22f, 0x27f": "An EU has seven threads. NEO counts its eight IDs.",
        "register 0x2580.Remap: 0x0, 0x1": "That is for engines other than the render engine.",
    },
}


def parse(trace: str) -> list[Command]:
    commands = []
    for line in trace.splitlines():
        if line.startswith("sim: "):
            name, *fields = line.split()[1:]
            pairs = (field.split("=") for field in fields)
            commands.append((name, {field: int(value, 16) for field, value in pairs}))
    return commands


def launches(commands: list[Command]) -> list[State]:
    """For each walker: every field in effect, and the flushes around it."""
    latest: dict[str, dict[str, int]] = {}
    flushes: dict[str, int] = {}
    unfinished: list[dict[str, dict[str, int]]] = []
    states = []
    for name, fields in commands:
        if name == "PIPE_CONTROL":
            flushes |= fields
        elif name == "MI_LOAD_REGISTER_IMM":
            latest[f"register {fields['Register']:#x}"] = fields
        elif name == "MI_BATCH_BUFFER_END":
            states += [flatten(launch | {"flush at the end": flushes}) for launch in unfinished]
            unfinished, flushes = [], {}
        elif name != "MI_BATCH_BUFFER_START":
            latest[name] = {"Sent": 1} | fields
            if name in ("STATE_BASE_ADDRESS", "MEDIA_VFE_STATE"):
                latest[f"flush before {name}"] = flushes
            if name == "GPGPU_WALKER":
                unfinished.append(dict(latest))
            if name != "PIPELINE_SELECT":
                flushes = {}
    return states


def flatten(commands: dict[str, dict[str, int]]) -> State:
    state = defaultdict(int)
    for name, fields in commands.items():
        for field, value in fields.items():
            key = f"{name}.{field}"
            state[key] = 1 if any(fnmatchcase(key, pattern) for pattern in ADDRESSES) else value
    return state


def chosen(states: list[State]) -> list[State]:
    """The first launch with a barrier, and the first with scratch space."""
    features = ["INTERFACE_DESCRIPTOR.Barrier", "MEDIA_VFE_STATE.ScratchPointer"]
    return [next(state for state in states if state[feature]) for feature in features]


def differences(ours: State, neo: State) -> set[str]:
    return {
        f"{key}: {ours[key]:#x}, {neo[key]:#x}" for key in {*ours, *neo} if ours[key] != neo[key]
    }


class Reference(unittest.TestCase):
    maxDiff = None

    def run_traced(self, cases: str, **settings: str) -> list[State]:
        result = simulate(cases, INDIUM_SIM_TRACE="batch", **settings)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr[-2000:])
        states = chosen(launches(parse(result.stderr)))
        for state in states:
            self.check_derived_fields(state)
        return states

    def check_derived_fields(self, state: State) -> None:
        threads, own, shared = (
            state[f"INTERFACE_DESCRIPTOR.{field}"]
            for field in ["Threads", "PerThreadRegisters", "CrossThreadRegisters"]
        )
        registers = shared + threads * own
        self.assertEqual(state["GPGPU_WALKER.PayloadLength"], (registers + registers % 2) * 32)
        self.assertEqual(state["MEDIA_VFE_STATE.StackSize"], state["MEDIA_VFE_STATE.ScratchSize"])

    def test_neo_gets_right_results_and_our_batches_agree_with_its(self) -> None:
        neo = self.run_traced("~[.]", OCL_ICD_VENDORS=str(NEO))
        ours = self.run_traced("[groups],[scratch]")
        found = sorted(set.union(*map(differences, ours, neo)))
        reasons = DIFFERENCES["all"] | DIFFERENCES[CHIP]
        unexplained = [line for line in found if not any(fnmatchcase(line, p) for p in reasons)]
        self.assertEqual(unexplained, [])
        outdated = [p for p in reasons if not any(fnmatchcase(line, p) for line in found)]
        self.assertEqual(outdated, [])


if __name__ == "__main__":
    # The differences are those of one release. Later ones also drop the older chips.
    query = ["dpkg-query", "--show", "--showformat=${Version}", "intel-opencl-icd"]
    if not NEO.exists() or not subprocess.getoutput(shlex.join(query)).startswith("22."):
        print("SKIPPED: needs intel-opencl-icd 22")
        sys.exit(SKIPPED)
    unittest.main()
