"""Breaks the driver's submissions inside the simulator, and expects each mistake to be caught."""

import unittest

from simulator import CHIP, simulate

SIMULATOR_ERROR = 99
BASES, FRONT_END, DESCRIPTOR = "STATE_BASE_ADDRESS", "MEDIA_VFE_STATE", "INTERFACE_DESCRIPTOR"
PREEMPTION = "MI_LOAD_REGISTER_IMM[Register=0x2580].Data"

# For each case of kernels_test.cpp: what to break, and words of the error.
MISTAKES = {
    "[groups]": {
        # Stalls and flushes.
        "PIPE_CONTROL": "must come first",
        "PIPE_CONTROL.DataCacheFlush=0": "flushes the data cache must come first",
        "PIPE_CONTROL[PostSync=1].DataCacheFlush=0": "still in the data cache",
        "PIPE_CONTROL[PostSync=1]": "a flush is missing",
        "PIPELINE_SELECT": "needs the GPGPU pipeline",
        "PIPELINE_SELECT.Mask=0": "does not let the pipeline change",
        # Barriers, masks and local memory.
        f"{DESCRIPTOR}.Barrier=0": "does not enable one",
        f"{DESCRIPTOR}.Threads=3": "2 threads in a group, and its descriptor 3",
        f"{DESCRIPTOR}.LocalMemorySize=2": "2048 bytes of local memory",
        "GPGPU_WALKER.RightMask=0xffff": "do not fill a group",
        "GPGPU_WALKER.RightMask=0xf0": "leave holes",
        "GPGPU_WALKER.EndZ=0": "no groups along Z",
        # The payload. Registers that it does not fill hold poison.
        "GPGPU_WALKER.PayloadLength=64": "bytes of indirect data",
        f"{DESCRIPTOR}.CrossThreadRegisters=0,{DESCRIPTOR}.PerThreadRegisters=0": "in thread",
        f"{FRONT_END}.UrbEntrySize=1": "does not fit in a URB entry",
        FRONT_END: "no MEDIA_VFE_STATE",
        "MEDIA_INTERFACE_DESCRIPTOR_LOAD": "has not been loaded",
        # Addresses.
        f"{BASES}.InstructionModify=0": "has modified the instruction base",
        f"{BASES}.DynamicSizeModify=0": "has modified the dynamic state size",
        f"{BASES}.IndirectSize=0": "beyond the indirect object bound",
        f"{BASES}.InstructionBase=0x1000": "an instruction at 0x1000 is in no buffer",
        f"{BASES}.StatelessMocs=63": "not a cache policy",
        # Preemption.
        f"{PREEMPTION}=0x60000" + (f",{DESCRIPTOR}.DisablePreemption=0" * (CHIP == "tgl")): (
            "needs STATE_SIP"
        ),
        "MI_LOAD_REGISTER_IMM.Register=0x2080": "privileged",
    },
    "[scratch]": {
        f"{FRONT_END}.ScratchPointer=0": "0 bytes of scratch space",
        f"{FRONT_END}.ScratchSize=0": "1024 bytes of scratch space",
        f"{FRONT_END}.ScratchSize=11": "thread IDs, and its buffer has",
    },
    "[recorded]": {
        "PIPE_CONTROL[ConstantCacheInvalidate=1].Stall=0": "no stalling PIPE_CONTROL between",
        "MEDIA_STATE_FLUSH": "must follow a walker",
    },
    "[reuse]": {"PIPE_CONTROL.InstructionCacheInvalidate=0": "stale instruction"},
}
MISTAKES["[groups]"] |= {
    "skl": {
        "MI_LOAD_REGISTER_IMM[Register=0x7034].Data=0x80000340": "sets none aside",
        "PIPE_CONTROL[DataCacheFlush=0]": "must precede one with a post-sync operation",
    },
    "tgl": {"PIPELINE_SELECT.Pipeline=2": "needs the 3D pipeline", "waits": "before the result"},
}[CHIP]


class Broken(unittest.TestCase):
    def assert_caught(self, words: str, case: str, *options: str, **settings: str) -> None:
        result = simulate(case, *options, **settings)
        self.assertEqual(result.returncode, SIMULATOR_ERROR, result.stdout + result.stderr)
        self.assertIn(words, result.stderr)

    def errors_with_each_buffer_cut(self, case: str, size: int) -> str:
        return "".join(
            simulate(case, INDIUM_SIM_BREAK=f"buffer[{index}]={size}").stderr for index in range(6)
        )

    def test_the_kernels_are_right_unbroken(self) -> None:
        result = simulate("~[.],[recorded]")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_commands(self) -> None:
        for case, mistakes in MISTAKES.items():
            for edit, words in mistakes.items():
                with self.subTest(edit):
                    self.assert_caught(
                        words, case, INDIUM_SIM_BREAK=edit, INDIUM_SIM_INSTRUCTION_NS="1"
                    )

    def test_wrong_kernels(self) -> None:
        for section, words in {
            "barrier": "wait at a barrier, and the others have ended",
            "misaligned": "is not a multiple of 4",
            "canonical": "is not canonical",
        }.items():
            self.assert_caught(words, "[wrong]", "--section", section)

    def test_buffers_that_are_not_listed(self) -> None:
        errors = self.errors_with_each_buffer_cut("[groups]", 0)
        for access in ["a command", "an instruction", "a kernel's read"]:
            self.assertRegex(errors, f"{access} at 0x[0-9a-f]+ is in no buffer")

    def test_buffers_without_padding(self) -> None:
        errors = self.errors_with_each_buffer_cut("[scratch]", 4096)
        for words in ["command prefetch faults", "instruction prefetch faults"]:
            self.assertIn(words, errors)

    def test_scratch_space_is_needed_for_the_highest_thread_id(self) -> None:
        # Enough for the threads that the chip has, were they numbered without gaps.
        threads = {"skl": 3 * 56, "tgl": 5 * 112}[CHIP]
        errors = self.errors_with_each_buffer_cut("[private]", threads * 65536)
        self.assertIn("thread IDs, and its buffer has", errors)

    def test_a_launch_that_cannot_be_preempted_meets_the_heartbeat(self) -> None:
        # Each group is short enough, and all together are not.
        limit = "1000"
        self.assertEqual(simulate("[groups]", INDIUM_SIM_HEARTBEAT=limit).returncode, 0)
        edit = f"{PREEMPTION}=0x60004"
        self.assert_caught(
            "heartbeat", "[groups]", INDIUM_SIM_HEARTBEAT=limit, INDIUM_SIM_BREAK=edit
        )


if __name__ == "__main__":
    unittest.main()
