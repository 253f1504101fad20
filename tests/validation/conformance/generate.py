#!/usr/bin/env python3
"""Writes the PTX conformance suite: one kernel per instruction form. Usage: generate.py FILE.ptx

The `// @` comments in the output tell the tests what to feed each kernel and how to compare its
results. Changing a form's title, operands or pools changes its inputs: record the golden again.
"""
import sys

from forms import arithmetic, extended, memory, warp
from forms.kernel import kernels
from forms.values import define_pools, pools, tuples

HEADER = """// PTX conformance suite. Written by generate.py: do not edit.
.version 8.5
.target sm_90a
.address_size 64

.const .align 16 .b8 constants[16] = {1, 128, 255, 127, 0, 200, 17, 129, 90, 3, 254, 64, 77, 240, 15, 166};
.global .align 16 .s32 variables[4] = {7, -3, 0x12345678, -2147483648};

.func (.param .b32 result) scramble(.param .b32 value)
{
\t.reg .b32 %r;
\tld.param.b32 %r, [value];
\tmad.lo.u32 %r, %r, 1664525, 1013904223;
\tst.param.b32 [result], %r;
\tret;
}

.func (.param .b32 result) triangle(.param .b32 value)
{
\t.reg .pred %p;
\t.reg .b32 %r<2>;
\tld.param.b32 %r0, [value];
\tsetp.eq.u32 %p, %r0, 0;
\t@%p bra END;
\tsub.u32 %r1, %r0, 1;
\t{
\t.param .b32 argument;
\t.param .b32 returned;
\tst.param.b32 [argument], %r1;
\tcall (returned), triangle, (argument);
\tld.param.b32 %r1, [returned];
\t}
\tadd.u32 %r0, %r0, %r1;
END:
\tst.param.b32 [result], %r0;
\tret;
}
"""

GROUPS = {
    "integer": arithmetic.integer_forms,
    "carry": arithmetic.carry_forms,
    "bits": arithmetic.bit_forms,
    "float": arithmetic.float_forms,
    "approximate": arithmetic.approximate_forms,
    "half": arithmetic.half_forms,
    "convert": arithmetic.conversion_forms,
    "compare": arithmetic.comparison_forms,
    "move": arithmetic.move_forms,
    "memory": memory.memory_forms,
    "atomic": memory.atomic_forms,
    "warp": warp.warp_forms,
    "control": warp.control_forms,
    "matrix": warp.matrix_forms,
    "undefined": extended.undefined_forms,
    "video": extended.video_forms,
    "sparse": extended.sparse_forms,
    "warpgroup": extended.warpgroup_forms,
}


def main():
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("usage: generate.py FILE.ptx")
    define_pools()
    forms = []
    for group, add_forms in GROUPS.items():
        add_forms()
        forms += [f"// @form {name} {keys} : {group}/{title}\n{text}"
                  for name, (keys, title, text) in list(kernels.items())[len(forms):]]
    lines = [HEADER]
    lines += [f"// @pool {name} {bits} {rule} : {' '.join(f'{v:x}' for v in edges)}"
              for name, (bits, rule, edges) in pools.items()]
    lines += [f"// @tuples {name} : {' '.join(f'{v:x}' for v in values)}" for name, values in tuples.items()]
    with open(sys.argv[1], "w", encoding="ascii", newline="\n") as file:
        file.write("\n".join(lines + [""] + forms))


if __name__ == "__main__":
    main()
