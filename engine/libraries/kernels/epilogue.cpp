#include "engine/libraries/kernels/epilogue.h"

#include <algorithm>
#include <numbers>

namespace warpsight::libraries::ptx {
namespace {

constexpr Role epilogue_inputs[] = {C, Bias, Alpha, Beta, ScaleA, ScaleB, ScaleC, ScaleD};

}  // namespace

Epilogue::Epilogue(const Form& form, const Value& batch)
    : form_(form), math_{form.sum}, rows_(KERNEL_ARGUMENT(rows)), columns_(KERNEL_ARGUMENT(columns)) {
  for (int role = D; role < roles; ++role) {
    if (form.layouts[role].present()) arrays_[role] = {form, static_cast<Role>(role), batch};
  }
  alpha_ = argument_at(offsetof(Arguments, alpha), bytes_of(form.sum));
  beta_ = argument_at(offsetof(Arguments, beta), bytes_of(form.sum));
  if (form.layouts[Largest].present()) largest_ = variable(0);
}

Epilogue::Strip Epilogue::fetch(const Values& rows, const Value& column, int count) const {
  Strip strip{rows, column, {rows.size(), std::array<Fetched, roles>{}}};
  for (const Role role : epilogue_inputs) {
    const GlobalArray& array = arrays_[role];
    if (!array.layout.present()) continue;
    const Value has_column = array.layout.column == Stride::Zero ? Value{} : column < columns_;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const bool same_in_all_rows = array.layout.row == Stride::Zero;
      strip.inputs[row][role] = same_in_all_rows && row > 0
                                    ? strip.inputs[0][role]
                                    : array.fetch(rows[row], column, count,
                                                  same_in_all_rows ? has_column : both(has_column, rows[row] < rows_));
    }
  }
  return strip;
}

/// GELU by its approximation with tanh, as cuBLASLt documents it: x / (1 + e^(-2 sqrt(2/pi) (x + 0.044715 x^3))).
Value Epilogue::activated(const Value& value) const {
  if (form_.activation == Activation::None) return value;
  if (form_.activation == Activation::Relu) {
    const Value nothing = form_.sum == Element::F64 ? real(0.0) : real(0.0F);
    return select(compute("setp.lt." + name_of(form_.sum), {value, nothing}, 1), zero(math_.bits()), value);
  }
  constexpr float linear = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * std::numbers::log2e;
  const Value factor = compute("fma.rn.f32", {math_.multiply(value, value), real(0.044715F * linear), real(linear)});
  const Value power = compute("ex2.approx.ftz.f32", {math_.multiply(value, factor)});
  return math_.multiply(value, compute("rcp.approx.ftz.f32", {math_.add(power, real(1.0F))}));
}

Values Epilogue::scaled(Values values, const Strip& strip, std::size_t row, Role scale) const {
  if (!form_.layouts[scale].present()) return values;
  const Values factors = strip.inputs[row][scale].as(form_.sum);
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = math_.multiply(values[index], factors[index]);
    // A factor of 0 hides even a NaN. The host sees to that if it knows the factor.
    if (scale == Alpha || scale == Beta)
      values[index] = select(math_.is_zero(factors[index]), zero(math_.bits()), values[index]);
  }
  return values;
}

Values Epilogue::combined(const Strip& strip, std::size_t row, const Values& sums) const {
  const auto term = [&](Values values, std::initializer_list<Role> scales, Role factor, const Value& from_host) {
    for (const Role scale : scales) values = scaled(values, strip, row, scale);
    if (form_.layouts[factor].present()) return scaled(values, strip, row, factor);
    for (Value& value : values) value = math_.multiply(value, from_host);
    return values;
  };
  Values values = term(sums, {ScaleA, ScaleB}, Alpha, alpha_);
  for (const Role role : {C, Bias}) {
    if (!form_.layouts[role].present()) continue;
    Values addends = strip.inputs[row][role].as(form_.sum);
    if (role == C) addends = term(addends, {ScaleC}, Beta, beta_);
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] = math_.add(values[index], addends[index]);
  }
  return values;
}

Values Epilogue::results(const Strip& strip, std::size_t row, const Values& sums) const {
  if (form_.splits) return sums;
  Values values = combined(strip, row, sums);
  for (Value& value : values) value = activated(value);
  return scaled(values, strip, row, ScaleD);
}

void Epilogue::finish(const Strip& strip, std::size_t row, const Values& sums) const {
  const Value inside = both(strip.rows[row] < rows_, strip.column < columns_);
  if (form_.splits) return arrays_[D].put(strip.rows[row], strip.column, sums, inside);
  Values values = combined(strip, row, sums);
  if (form_.layouts[Auxiliary].present()) arrays_[Auxiliary].put(strip.rows[row], strip.column, values, inside);
  for (Value& value : values) {
    value = activated(value);
    if (!largest_.empty()) emit_if(inside, "max.f32", {largest_, largest_, compute("abs.f32", {value})});
  }
  arrays_[D].put(strip.rows[row], strip.column, scaled(values, strip, row, ScaleD), inside);
}

Epilogue::Strip Epilogue::from_lane(Strip strip, const Value& lane) const {
  for (const Role role : epilogue_inputs) {
    if (form_.layouts[role].column == Stride::Zero) continue;
    Fetched input = strip.inputs.front()[role];
    for (Packed& piece : input.pieces) {
      for (Value& word : piece.words) word = compute("shfl.sync.idx.b32", {word, lane, 31, -1});
    }
    for (auto& of_row : strip.inputs) of_row[role] = input;
  }
  return strip;
}

/// Floats that are not negative are ordered as their bits are.
void Epilogue::close() const {
  if (!largest_.empty()) emit_if(Value{0} < largest_, "red.global.max.u32", {at(arrays_[Largest].start), largest_});
}

void store_tensor_sums(const Epilogue& epilogue, const Values& sums, const Value& row, const Value& column,
                       const Value& staging) {
  constexpr int pitch = staging_bytes / 16;
  const int columns = 2 * static_cast<int>(sums.size()), chunk = std::min(columns, 32);
  const int width = std::min(epilogue.width(), 8), lanes_across = chunk / width, rows_in_pass = 32 / lanes_across;
  const Value lane = special("%tid.x") % 32, lane_row = lane / lanes_across, lane_column = lane % lanes_across * width;
  const Value written = staging + lane / 4 * pitch + lane % 4 * 8, read = staging + lane_row * pitch + lane_column * 4;
  const Value first_row = row + lane_row, first_column = column + lane_column;
  Values rows;
  for (int offset = 0; offset < 16; offset += rows_in_pass) rows.push_back(first_row + offset);

  Epilogue::Strip next = epilogue.fetch(rows, first_column, width);
  for (int first = 0; first < columns; first += chunk) {
    const Epilogue::Strip strip = next;
    for (int pair = 0; pair < chunk / 4; ++pair) {
      const Packed two{Element::F32, 2, {sums[first / 2 + 2 * pair], sums[first / 2 + 2 * pair + 1]}};
      store("shared", at(written, pair % 2 * 8 * pitch + pair / 2 * 32), two);
    }
    if (first + chunk < columns) next = epilogue.fetch(rows, first_column + (first + chunk), width);
    emit("bar.warp.sync", {-1});
    std::vector<Values> passes(rows.size());
    for (std::size_t pass = 0; pass < rows.size(); ++pass) {
      for (int part = 0; part < width; part += 4) {
        const Value place = at(read, static_cast<int>(pass) * rows_in_pass * pitch + 4 * part);
        for (const Value& word : load("shared", place, Element::F32, std::min(width, 4)).words)
          passes[pass].push_back(word);
      }
    }
    emit("bar.warp.sync", {-1});
    for (std::size_t pass = 0; pass < rows.size(); ++pass) epilogue.finish(strip, pass, passes[pass]);
  }
}

}  // namespace warpsight::libraries::ptx
