"""Other simulators' ordinary files are read, and a setting that can have no effect is named."""

import json
import shutil
from pathlib import Path

from rig import FILES, CommandTest, main

CHIP = "-gpgpu_n_clusters 8\n-gpgpu_n_mem 4\n-gpgpu_cache:dl2 S:32:128:16,L:B:m:L:P,A:192:4,32:0,32\n"
# NVIDIA's "CUDA Binary Utilities" lists these for Maxwell and Pascal, Volta, Turing, Ampere and Ada, or Hopper.
OPCODES = """ACQBULK ATOM ATOMG ATOMS B2R BAR BFE BFI BGMMA BMMA BMOV BMSK BPT BRA BREAK BREV BRK BRX BRXU BSSY BSYNC CAL
CALL CCTL CCTLL CCTLT CGAERRBAR CONT CS2R CSET CSETP DADD DEPBAR DFMA DMMA DMNMX DMUL DSET DSETP ELECT ENDCOLLECTIVE
ERRBAR F2F F2I F2IP FADD FADD32I FCHK FCMP FENCE FFMA FFMA32I FLO FMNMX FMUL FMUL32I FRND FSEL FSET FSETP FSWZADD
GETLMEMBASE HADD2 HADD2_32I HFMA2 HFMA2_32I HGMMA HMMA HMNMX2 HMUL2 HMUL2_32I HSET2 HSETP2 I2F I2FP I2I I2IP IABS IADD
IADD3 IADD32I ICMP IDP IDP4A IGMMA IMAD IMADSP IMMA IMNMX IMUL IMUL32I ISCADD ISCADD32I ISET ISETP JCAL JMP JMX JMXU KILL
LD LDC LDG LDGDEPBAR LDGMC LDGSTS LDL LDS LDSM LEA LEPC LOP LOP3 LOP32I MATCH MEMBAR MOV MOV32I MOVM MUFU NANOSLEEP NOP
P2R PBK PCNT PEXIT PLOP3 PMTRIG POPC PREEXIT PRET PRMT PSET PSETP QGMMA QSPC R2B R2P R2UR RED REDAS REDG REDUX RET RPCMOV
RRO RTT S2R S2UR SEL SETCTAID SETLMEMBASE SGXT SHF SHFL SHL SHR SSY ST STAS STG STL STS STSM SUATOM SULD SURED SUST SYNC
SYNCS TEX TEXS TLD TLD4 TLD4S TLDS TMML TXD TXQ UBLKCP UBLKPF UBLKRED UBMSK UBREV UCGABAR_ARV UCGABAR_WAIT UCLEA UF2FP UFLO
UIADD3 UIADD3.64 UIMAD UISETP ULDC ULEA ULEPC ULOP ULOP3 ULOP32I UMOV UP2UR UPLOP3 UPOPC UPRMT UPSETP UR2UP USEL USETMAXREG
USGXT USHF USHL USHR UTMACCTL UTMACMDFLUSH UTMALDG UTMAPF UTMAREDG UTMASTG VABSDIFF VABSDIFF4 VHMNMX VIADD VIADDMNMX VIMNMX
VIMNMX3 VOTE VOTEU WARPGROUP WARPGROUPSET WARPSYNC XMAD YIELD EXIT"""


class Configurations(CommandTest):
    def imported(self, text):
        Path("a.config").write_text(text)
        done = self.warpsight("gpus", "a.config", "--json")
        return json.loads(done.stdout), done.stderr

    def test_what_a_whole_file_leaves_out_has_gpgpusims_default(self):
        gpu, said = self.imported(CHIP)
        self.assertEqual((gpu["sm_count"], gpu["l2_bytes"], gpu["core_hz"]), (8 * 3, 4 * 64 << 10, 500e6))
        self.assertEqual(gpu["dram_peak_bytes_per_second"], 4 * 4 * 2 * 2000e6)
        self.assertEqual(said, "")
        self.take("two_kernels.ptx", "two_kernels.toml")
        self.assertEqual(self.simulate("--gpu", "a.config", "two_kernels.toml")["status"], "finished")

    def test_units_with_no_interval_of_their_own(self):
        gpu, _ = self.imported("-gpgpu_num_sched_per_core 2 -gpgpu_num_sfu_units 1 -gpgpu_num_tensor_core_units 1")
        units = gpu["settings"]["sm"]["units"]
        self.assertEqual((units["sfu"]["interval"], units["tensor"]["interval"]), (2 * 8, 2 * 64))

    def test_fermi_starts_from_the_oldest_preset(self):
        gpu, _ = self.imported("-gpgpu_compute_capability_major 2 -gpgpu_compute_capability_minor 0")
        oldest = json.loads(self.warpsight("gpus", "titanx", "--json").stdout)
        self.assertEqual((gpu["settings"]["device"]["architecture"], gpu["l2_bytes"]), (20, oldest["l2_bytes"]))

    def test_version_3s_names_and_caches(self):
        gpu, said = self.imported(CHIP + "-rop_latency 120 -gmem_skip_L1D 1 -gpgpu_cache:dl1 32:128:4:L:R:f,A:32:8,8")
        settings = gpu["settings"]
        self.assertEqual(2 * settings["xbar"]["latency"] + settings["l2"]["latency"], 120)
        self.assertEqual((settings["l1"]["bypass"], settings["l1"]["size"]), ("always", 32 << 10))
        self.assertEqual(said, "")

    def test_what_cannot_be_met_in_full_is_named(self):
        for option in (
            "-gpgpu_cache:dl2 none",
            "-gpgpu_cache:dl2 1:128:1024,L:B:m:W:L,A:32:4,4",
            "-gpgpu_perfect_mem 1",
            "-gpgpu_perf_sim_memcpy 0",
            "-gpgpu_max_cta 5",
            "-l2_ideal 1",
        ):
            self.assertIn("warning: " + option.split()[0], self.imported(CHIP + option)[1])
        self.assertEqual(self.imported(CHIP + "-gpgpu_perfect_mem 0 -gpgpu_max_cycle 0 -gpgpu_flush_l1_cache 1")[1], "")

    def test_options_that_define_the_experiment_are_honoured(self):
        self.take("two_kernels.ptx", "two_kernels.toml")

        def run(text, *options):
            Path("a.config").write_text(text)
            return self.simulate("--gpu", "v100", "--gpu", "a.config", "--set", "sm.count=2", *options, "two_kernels.toml")

        limited = run("-gpgpu_max_cycle 100")
        self.assertEqual((limited["status"], limited["cycles"]), ("limited", 100))
        self.assertEqual(run("-gpgpu_max_cycle 100", "--max-cycles", 200)["cycles"], 200)
        self.assertEqual(run("-gpgpu_max_insn 3200")["status"], "limited")
        self.assertEqual(run("-gpgpu_flush_l2_cache 1")["totals"], run("-gpgpu_max_cycle 0", "--cold-caches")["totals"])
        self.assertIn("-gpgpu_perfect_mem 1", run("-gpgpu_perfect_mem 1")["host"]["messages"][0]["text"])

    def test_a_setting_of_a_policy_that_is_not_chosen(self):
        self.take("two_kernels.ptx", "two_kernels.toml")
        Path("gpu.toml").write_text("[policies.warp_limiting]\nwarps = 2\n")
        run = "run", "--no-log", "--quiet", "--max-cycles", 10
        for words in (
            (*run, "--set", "policies.warp_limiting.warps=2", "two_kernels.toml"),
            (*run, "--gpu", "gpu.toml", "two_kernels.toml"),
            ("gpus", "gpu.toml"),
        ):
            self.assertIn("set sm.scheduler=warp_limiting", self.warpsight(*words).stderr)
        self.assertEqual(self.warpsight("gpus", "gpu.toml", "--set", "sm.scheduler=warp_limiting").stderr, "")


class Traces(CommandTest):
    def test_blocks_that_recorded_nothing_are_left_out(self):
        stats = self.simulate(FILES / "trace_empty_blocks")
        self.assertEqual((stats["totals"]["sm.warp_instructions"], stats["totals"]["sm.blocks_completed"]), (4, 4))
        self.assertIn("lacks 2 of its grid's 4 blocks", str(stats["host"]["messages"]))

    def test_every_published_opcode_on_every_preset(self):
        lines = [f"{16 * index:04x} ffffffff 0 {opcode} 0 0\n" for index, opcode in enumerate(OPCODES.split())]
        head = shutil.copy(FILES / "trace_empty_blocks/kernel-1.traceg", ".")
        text = Path(head).read_text().partition("insts =")[0].replace("(4,1,1)", "(1,1,1)")
        Path(head).write_text(f"{text}insts = {len(lines)}\n{''.join(lines)}#END_TB\n")
        for gpu in json.loads(self.warpsight("gpus", "--json").stdout):
            self.assertEqual(self.simulate("--gpu", gpu["name"], head)["totals"]["sm.warp_instructions"], len(lines))


main()
