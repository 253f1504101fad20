// nvcc: -lcuda
// PTX as people and old compilers write it. Each text leaves its answer in the register r.

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <string>

const std::string today = ".version 9.0\n.target sm_90\n.address_size 64\n";
const std::string fermi = ".version 2.3\n.target sm_20\n.address_size 64\n";
const std::string tesla = ".version 1.4\n.target sm_13\n";
const std::string words = ".global .align 16 .u32 t[8] = {10, 20, 30, 40, 50, 60, 70, 80};\n";

void run_text(const char* name, const std::string& text, const char* entry = "k") {
  CUmodule module;
  CUfunction kernel;
  unsigned *out, answer = 0;
  void* arguments[] = {&out};
  cudaMalloc(&out, 4);
  cudaMemset(out, 0, 4);
  if (cuModuleLoadData(&module, text.c_str()) || cuModuleGetFunction(&kernel, module, entry)) {
    printf("%s: refused\n", name);
  } else if (cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr) ||
             cudaMemcpy(&answer, out, 4, cudaMemcpyDeviceToHost)) {
    printf("%s: failed\n", name);
  } else {
    printf("%s: %#x\n", name, answer);
  }
}

void run(const char* name, const std::string& top, const std::string& body) {
  run_text(name, top + "\n.entry k(.param .u64 out) {\n.reg .b32 r, a, b, c;\n.reg .b16 h, g;\n.reg .b64 d, e;\n"
                       ".reg .f32 x, y;\n.reg .f64 w;\n.reg .pred p, q;\n" + body +
                       "\nld.param.u64 d, [out];\nst.global.u32 [d], r;\nexit;\n}\n");
}

void elements() {
  run("element_as_bytes", today + words, "ld.global.u8 r, t[4];");
  run("element_as_halves", today + words, "mov.u32 a, 2; ld.global.u16 r, t[a];");
  run("element_as_pairs", today + words, "ld.global.u64 e, t[2]; cvt.u32.u64 r, e;");
  run("element_as_vector", today + words, "ld.global.v2.u32 {r, a}, t[2];");
  run("element_of_bytes", today + ".global .align 4 .b8 t[8] = {1, 2, 3, 4, 5, 6, 7, 8};", "ld.global.u32 r, t[4];");
  run("element_of_vectors", today + ".global .v2 .u32 t[3] = {{1, 2}, {3, 4}, {5, 6}};", "ld.global.u32 r, t[2];");
  run("element_of_vectors_by_register", today + ".global .v2 .u32 t[3] = {{1, 2}, {3, 4}, {5, 6}};",
      "mov.u32 a, 1; ld.global.u32 r, t[a+1];");
  run("element_of_rows", today + ".global .u32 t[3][2] = {{1, 2}, {3, 4}, {5, 6}};", "ld.global.u32 r, t[2];");
  run("element_by_register_and_offset", today + words, "mov.u32 a, 1; ld.global.u32 r, t[a+4];");
  run("element_by_wide_register", today + words, "mov.u64 e, 3; ld.global.u32 r, t[e];");
  run("element_by_negative_register", today + words, "mov.u32 a, -1; ld.global.u32 r, t[a+4];");
  run("element_address", today + words, "mov.u64 e, t[3]; ld.global.u32 r, [e];");
  run("element_address_by_register", today + words, "mov.u32 a, 3; mov.u64 e, t[a]; ld.global.u32 r, [e];");
  run("element_generic", today + words, "ld.u32 r, t[3];");
  run("element_converted", today + words, "cvta.global.u64 e, t[3]; ld.u32 r, [e];");
  run("element_constant", today + ".const .u16 t[4] = {1, 2, 3, 4};", "mov.u32 a, 2; ld.const.u32 r, t[a];");
  run("element_shared", today + ".shared .u64 s[4];", "st.shared.u32 [s+16], 9; mov.u32 a, 2; ld.shared.u32 r, s[a];");
  run("element_shared_generic", today, ".shared .u32 s[4]; st.shared.u32 [s+8], 9; mov.u32 a, 2; ld.u32 r, s[a];");
  run("element_shared_address", today, ".shared .u32 s[4]; st.shared.u32 [s+8], 9; mov.u32 a, s[2]; ld.shared.u32 r, [a];");
  run("element_local", today, ".local .u64 s[4]; mov.u32 a, 3; st.local.u32 s[a], 9; ld.local.u32 r, [s+24];");
  run("element_of_parameter",
      today + ".func (.reg .u32 o) f(.param .u32 v[2]) { ld.param.u32 o, v[1]; ret; }",
      "{ .param .u32 v[2]; st.param.u32 v[0], 4; st.param.u32 v[1], 5; call (r), f, (v); }");
}

void spellings() {
  run("fma_oob_nan", today, "mov.b32 a, 0x40007ff7; mov.b32 b, 0x42004200; mov.b32 c, 0x3c003c00; fma.rn.oob.f16x2 r, a, b, c;");
  run("fma_oob_nans", today, "mov.b32 a, 0x40004000; mov.b32 b, 0xfff77fff; mov.b32 c, 0x3c003c00; fma.rn.oob.f16x2 r, a, b, c;");
  run("fma_oob_addend", today, "mov.b32 a, 0x40004000; mov.b32 b, 0x7ff74200; mov.b32 c, 0x3c007ff7; fma.rn.oob.f16x2 r, a, b, c;");
  run("fma_oob_bf16", today, "mov.b32 a, 0x40007ff7; mov.b32 b, 0x40404040; mov.b32 c, 0x3f803f80; fma.rn.oob.relu.bf16x2 r, a, b, c;");
  run("ntid_w", today, "mov.u32 r, %ntid.w;");
  run("nctaid_as_vector", today, "mov.v4.u32 {a, b, r, c}, %nctaid; mad.lo.u32 r, c, 16, r;");
  run("tid_as_colour", today, "mov.u32 r, %ntid.g;");
  run("special_into_vector", today, ".reg .v4 .u32 v; mov.v4.u32 v, %cluster_nctaid; mov.u32 r, v.y;");
  run("vector_move", today, ".reg .v2 .u32 u, v; mov.v2.u32 u, {1, 2}; mov.v2.u32 v, {u.y, u.x}; mov.v2.u32 v, {v.y, v.x}; mov.u32 r, v.y;");
  run("vector_packed", today, ".reg .v2 .u16 v; mov.v2.u16 v, {1, 2}; mov.b32 r, v;");
  run("modifiers_reversed", today + words, "ld.u32.global r, [t+4]; mul.lo.u32 r, r, 3; setp.u32.gt p, r, 1; @p add.s32.sat r, r, 1;");
  run("float_as_integer_literal", today, "mov.f32 x, 3.0; cvt.rzi.s32.f32 r, x;");
  run("float_literal_in_functions", today, "abs.f32 x, -2.5; sqrt.rn.f32 y, 4.0; copysign.f32 y, -1.0, y; add.f32 x, x, y; mov.b32 r, x;");
  run("float_literal_converted", today, "cvt.rzi.s32.f64 a, 7.9; cvt.rzi.s32.f32 b, 2.5; mad.lo.u32 r, a, 16, b;");
  run("predicate_initialized", today, "setp.eq.u32 p|q, 1, 2; selp.u32 r, 4, 5, q;");
  run("predicate_sink", today, "setp.eq.u32 _|q, 1, 2; selp.u32 r, 4, 5, q;");
  run("label_like_an_instruction", today, "mov.u32 r, 1; bra call; mov.u32 r, 2; call: bra add; add:");
  run("register_like_an_instruction", today, ".reg .u32 call, mov; mov.u32 call, 4; add.u32 mov, call, 1; mov.u32 r, mov;");
  run("function_like_an_instruction", today + ".func (.reg .u32 o) call() { mov.u32 o, 6; ret; }", "call (r), call, ();");
  run("variable_like_an_instruction", today + ".global .u32 call = 8;", "ld.global.u32 r, [call];");
  run("call_with_blank", today + ".func (.reg .u32 o) f() { mov.u32 o, 6; ret; }", "call .uni (r), f;");
  run("shadowed_register", today, "mov.u32 r, 1; { .reg .u32 r; mov.u32 r, 2; }");
  run("immediate_address", today, ".shared .u32 s; mov.u32 a, s; st.shared.u32 [a+-0], 3; ld.shared.u32 r, [s+(4-4)];");
  run("character_of_warp_size", today, "mov.u32 r, WARP_SZ * 2;");
  run("no_address_size", ".version 6.0\n.target sm_50\n" + words, "mov.u64 e, t; ld.global.u32 r, [e+4];");
}

void old_ptx() {
  run("prototype_without_semicolon", fermi + ".func (.reg .u32 o) f(.reg .u32 i)\n.global .u32 t;\n"
      ".func (.reg .u32 o) f(.reg .u32 i) { add.u32 o, i, 2; ret; }", "mov.u32 a, 3; call.uni (r), f, (a);");
  run("extern_prototype", fermi + ".extern .func (.param .s32 o) vprintf (.param .u64 a, .param .u64 b)\n.file 1 \"a.cu\"\n", "mov.u32 r, 1;");
  run("half_special", tesla, "cvt.u32.u16 r, %ntid.x;");
  run("half_special_moved", tesla, "mov.u16 h, %ntid.x; mov.u16 g, %nctaid.y; mul.wide.u16 r, h, g;");
  run("module_local", tesla + ".local .u32 s[2];", "st.local.u32 [s+4], 5; ld.local.u32 r, [s+4];");
  run("module_register", tesla + ".reg .u32 m;", "mov.u32 m, 4; add.u32 m, m, 1; mov.u32 r, m;");
  run("constant_bank", tesla + ".const[0] .u32 t[2] = {3, 4};", "ld.const[0].u32 r, [t+4];");
  run("mad_without_rounding", tesla, "mov.f32 x, 0f3F800001; mad.f32 x, x, x, 0fBF800000; mov.b32 r, x;");
  run("denormal_on_tesla", tesla, "mov.b32 x, 1; add.f32 x, x, x; mov.b32 r, x;");
  run("denormal_on_fermi", fermi, "mov.b32 x, 1; add.f32 x, x, x; mov.b32 r, x;");
  run("denormal_compared_on_tesla", tesla, "mov.b32 x, 1; setp.gt.f32 p, x, 0f00000000; selp.u32 r, 1, 2, p;");
  run("denormal_converted_on_tesla", tesla, "mov.b32 x, 1; cvt.rpi.s32.f32 r, x;");
  run("denormal_widened_on_tesla", tesla, "mov.b32 x, 1; cvt.f64.f32 w, x; mov.b64 {a, r}, w;");
  run("doubles_as_floats", ".version 1.4\n.target sm_10, map_f64_to_f32\n", "mov.f64 w, 1.0; add.f64 w, w, 1e-10; sub.f64 w, w, 1.0; cvt.rn.f32.f64 x, w; mov.b32 r, x;");
  run("vote_without_sync", fermi, "setp.eq.u32 p, 1, 1; vote.ballot.b32 r, p;");
  run("set_and_negate", tesla, "mov.u32 a, 1; set.lt.u32.s32 r, a, 2; neg.s32 r, r; mul24.lo.s32 r, r, 7; bar.sync 0;");
  run("line_marks", tesla + ".file 1 \"<command-line>\"\n.tex .u64 unused;", ".loc 1 2 0\n$LDWbegin_k:\nmov.u32 r, 1;\n$LDWend_k:");
  run("debug_data", tesla + "@@DWARF .section .debug_info, \"\",@progbits\n@@DWARF .byte 0x01\n", "mov.u32 r, 1;");
  run("generic_parameter", fermi + ".func (.param .u32 o) f(.param .u32 i) { .reg .u32 t; ld.param.u32 t, [i+0]; st.param.u32 [o+0], t; ret; }",
      ".param .u32 i; .param .u32 o; mov.u32 a, 4; st.param.u32 [i], a; call.uni (o), f, (i); ld.param.u32 r, [o];");
  const std::string store = "ld.param.u64 d, [out]; st.global.u32 [d], r; exit; }\n";
  run_text("parameters_in_body", ".version 1.2\n.target sm_13\n.entry k { .reg .u32 r; .reg .u64 d; .param .u64 out; mov.u32 r, 3;" + store);
  run_text("functions_without_approx", ".version 1.2\n.target sm_13\n.entry k { .reg .u32 r; .reg .u64 d; .reg .f32 x; .reg .f64 w; .param .u64 out;"
           "mov.f32 x, 4.0; sqrt.f32 x, x; rcp.f32 x, x; div.f32 x, x, 0.25; ex2.f32 x, x; lg2.f32 x, x; mov.f64 w, 9.0; sqrt.f64 w, w; div.f64 w, w, w;"
           "mad.f64 w, w, w, w; cvt.rni.s32.f32 r, x;" + store);
  run_text("kernel_like_an_instruction", fermi + ".entry call(.param .u64 out) { .reg .u32 r; .reg .u64 d; mov.u32 r, 3;" + store, "call");
}

int main() {
  elements();
  spellings();
  old_ptx();
}
