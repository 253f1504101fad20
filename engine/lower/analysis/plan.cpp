#include "engine/lower/analysis/plan.h"

#include "engine/lower/ir/words.h"

namespace warpsight::lower {

Plan::Plan(const Node& node) {
  struct Family {
    std::string_view units;
    Pipe pipe;
    unsigned latency, interval;
  };
  static constexpr Family families[] = {
      {"FFMA FMUL FADD", Float, 4, 1},
      {"IADD3 LEA LOP3 PLOP3 SHF ISETP FSETP SEL FSEL FMNMX VIMNMX VIMNMX3 VIADDMNMX PRMT IABS I2FP F2FP MOV CS2R SGXT",
       Alu, 4, 2},
      {"IMAD VIADD IDP", Multiplier, 4, 2},
      {"LDG LD ATOM ATOMG TEX TLD4 SULD", Memory, 250, 4},
      {"LDS LDSM LDL ATOMS SHFL SYNCS MOVM STS STSM STL STG ST LDGSTS", Memory, 26, 4},
      {"LDC", Constant, 28, 8},
      {"S2R S2UR REDUX MATCH", Other, 26, 1},
      {"HMMA IMMA DMMA BMMA", Tensor, 26, 4},
      {"MUFU I2F F2I F2F FRND POPC FLO BREV FCHK", Special, 18, 8},
      {"DFMA DADD DMUL DSETP", Double, 8, 2},
      {"UMOV ULDC UIADD3 UIMAD ULEA ULOP3 USHF USEL UISETP USGXT VOTEU", Uniform, 5, 2},
      {"R2UR", Other, planned_guard_latency, 1}};
  const std::string_view unit = node.unit();
  if (unit.empty()) latency = 0;
  for (const Family& family : families) {
    if (!among(unit, family.units)) continue;
    pipe = family.pipe, latency = family.latency, interval = family.interval;
    break;
  }
  if (node.machine == "IMAD.WIDE" || node.machine == "IMAD.HI") interval = 4;
}

}  // namespace warpsight::lower
