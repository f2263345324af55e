"""Measures chains of calls in a built BPF object as the verifier does. Run it to see them:

python3 -m e2e.bpf_budget build/bpf/*.bpf.o
"""

import dataclasses
import functools
import re
import subprocess
import sys

FRAME_ROUNDING = 32  # on Linux 5.10 and 6.1; later kernels round to 16
INSTRUCTION_BYTES = 8


@dataclasses.dataclass
class Function:
    section: str
    stack: int = 0
    callees: set = dataclasses.field(default_factory=set)

    @property
    def frame(self):
        return -(-max(self.stack, 1) // FRAME_ROUNDING) * FRAME_ROUNDING


def read_functions(path):
    """By name. A callee is a name too, since a static one is resolved by its offset."""
    command = ["llvm-objdump-19", "-dr", "--no-show-raw-insn", "--no-print-imm-hex", path]
    lines = subprocess.check_output(command, text=True).splitlines()
    functions, starts, calls, frame_copies = {}, {}, [], set()
    for line, following in zip(lines, lines[1:] + [""]):
        if found := re.match(r"Disassembly of section (.*):", line):
            section = found[1]
        elif found := re.match(r"(\w+) <(?!LBB)(\w+)>:", line):
            function = functions[found[2]] = Function(section)
            starts[section, int(found[1], 16) // INSTRUCTION_BYTES] = found[2]
        elif found := re.search(r"\(r10 - (\d+)\)", line):
            function.stack = max(function.stack, int(found[1]))
        elif found := re.search(r"\t(r\d) = r10$", line):
            frame_copies.add(found[1])
        elif (found := re.search(r"\t(r\d) \+= -(\d+)$", line)) and found[1] in frame_copies:
            frame_copies.remove(found[1])
            function.stack = max(function.stack, int(found[2]))
        elif (found := re.search(r"\tcall (-?\d+)", line)) and "R_BPF_64_32" in following:
            calls.append((function, following.split()[-1], int(found[1]) + 1))
    for function, symbol, offset in calls:
        function.callees.add(starts[symbol, offset] if symbol == ".text" else symbol)
    return functions


def worst_chains(functions):
    """From any program: the chain with the most calls, and the one with the most stack."""

    @functools.cache
    def worst(name, measure):
        below = [worst(callee, measure) for callee in sorted(functions[name].callees)]
        return ((name, functions[name].frame), *max(below, key=measure, default=()))

    programs = [name for name, function in functions.items() if function.section != ".text"]
    return [max((worst(name, by) for name in programs), key=by) for by in (len, stack_of)]


def stack_of(chain):
    return sum(frame for _, frame in chain)


def describe(chain):
    names = " -> ".join(f"{name} ({frame})" for name, frame in chain)
    return f"{len(chain)} calls, {stack_of(chain)} bytes: {names}"


if __name__ == "__main__":
    for each in sys.argv[1:]:
        print(each, *map(describe, worst_chains(read_functions(each))), sep="\n  ")
