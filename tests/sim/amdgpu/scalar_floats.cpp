// The scalar float instructions of gfx11.5. Each computes what its vector namesake does, so it is
// run as that, in one lane of registers that are borrowed meanwhile.
#include <utility>

#include "tests/sim/amdgpu/wave.hpp"

namespace indium::sim::amdgpu {

Action decode_scalar_float(Syntax& syntax) {
  using Kind = Operand::Kind;
  Syntax vector{.name = syntax.name, .operands = syntax.operands, .words = {1U << 31}};
  const auto has = [&](const char* part) { return syntax.name.find(part) != std::string::npos; };
  if (!remove_prefix(vector.name, "s_") || !(has("_f32") || has("_f16"))) return {};
  vector.name.insert(0, "v_");

  const bool compares = has("_cmp_"), accumulates = has("fmac");
  const Operand destination = compares ? Operand() : syntax.operands.at(0);
  if (compares)
    vector.operands.insert(vector.operands.begin(), {.kind = Kind::Scalar, .index = vcc_register});
  else
    vector.operands[0] = {.kind = Kind::Vector};
  for (size_t i = 1; i < std::min<size_t>(vector.operands.size(), 3); ++i)
    if (syntax.size == 8 && !has("fmamk") && field(syntax.words[0], (i - 1) * 8, 8) == 255)
      vector.operands[i] = {.kind = Kind::Constant, .value = syntax.words[1], .is_literal = true};
  vector.operands.at(1).high_half = replace(vector.name, "cvt_hi_", "cvt_");

  Action compute = decode_vector({&vector, 1});
  if (!compute) return {};
  return [=, compute = std::move(compute)](Wave& wave) {
    const uint64_t exec = wave.exec(), vcc = wave.mask(vcc_register);
    const uint32_t v0 = std::exchange(*wave.vgpr(0), accumulates ? wave.scalar(destination) : 0);
    wave.set_mask(exec_register, 1);
    compute(wave);
    if (compares) wave.scc = wave.mask(vcc_register) != 0;
    wave.set_mask(exec_register, exec);
    wave.set_mask(vcc_register, vcc);
    wave.set_scalar(destination, std::exchange(*wave.vgpr(0), v0));
  };
}

}  // namespace indium::sim::amdgpu
