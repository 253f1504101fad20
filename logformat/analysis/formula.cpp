#include "logformat/analysis/formula.h"

#include <fmt/core.h>
#include <muParser.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <deque>

#include "logformat/analysis/energy.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr std::size_t longest_formula = 4096;

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

/// A count of so many things for so many cycles, divided by time, is a number of things.
std::string rate_unit(const std::string& unit) {
  if (unit.ends_with("-cycles")) return unit.substr(0, unit.rfind('-')) + 's';
  return unit.ends_with(" x cycles") ? unit.substr(0, unit.rfind(" x ")) : unit + " / cycle";
}

/// A name in a formula: `scale * sum(numerator) / sum(denominator)`, where a list holds indices of terms.
struct Variable {
  enum class Kind : std::uint8_t { Counter, Ratio, OverCycles, Cycles, KernelCycles, TimesKernelCycles, Units };

  Kind kind = Kind::Counter;
  std::vector<std::size_t> numerator, denominator;
  double scale = 1;
  double units = 1;  ///< Of the whole chip.
  bool over_time = false;
  double value = 0;  ///< The parser reads it here.
};

}  // namespace

class Formula::State {
 public:
  State(const std::string& text, const Layout& log_layout, double hz) : layout(log_layout), core_hz_(hz) {
    if (text.size() > longest_formula) {
      throw FormulaError("a formula may have at most 4,096 characters", longest_formula, text.size() - longest_formula);
    }
    quantity.name = trim(text);
    if (quantity.name.empty()) throw FormulaError("the formula is empty", 0, 0);
    if (add_variable(quantity.name)) {
      describe_name();
    } else {
      compile(text);
    }
    describe_terms();
  }

  /// A ratio with no divisor of its own is over the kernel cycles, or else over all.
  double evaluate(CountsView counts, double weight, ElapsedCycles time, bool over_kernels, bool one_unit) {
    const auto sum = [&](const std::vector<std::size_t>& indices) {
      double total = 0;
      for (const std::size_t index : indices) total += static_cast<double>(counts[index]) * scales_[index];
      return total * weight;
    };
    for (Variable& variable : variables_) {
      const double units = one_unit ? 1 : variable.units;
      const double all = time.cycles * (variable.over_time ? time.slowness : 1);
      const double in_kernels = time.kernel_cycles * (variable.over_time ? time.kernel_slowness : 1);
      switch (variable.kind) {
        case Variable::Kind::Counter: variable.value = sum(variable.numerator); break;
        case Variable::Kind::Ratio: variable.value = sum(variable.numerator) / sum(variable.denominator); break;
        case Variable::Kind::OverCycles:
          variable.value = sum(variable.numerator) / ((over_kernels ? in_kernels : all) * units);
          break;
        case Variable::Kind::Cycles: variable.value = all; break;
        case Variable::Kind::KernelCycles: variable.value = in_kernels; break;
        case Variable::Kind::TimesKernelCycles: variable.value = sum(variable.numerator) * in_kernels; break;
        case Variable::Kind::Units: variable.value = units; break;
      }
      variable.value *= variable.scale;
    }
    const double value = parser_ ? parser_->Eval() : variables_[0].value;
    return std::isfinite(value) ? value : NAN;
  }

  double factor(bool one_unit) const {
    if (parser_ || terms.size() != 1 || variables_[0].numerator.size() != 1) return 0;
    const Variable& only = variables_[0];
    if (only.over_time) return 0;
    if (only.kind == Variable::Kind::OverCycles) return scales_[0] * only.scale / (one_unit ? 1 : only.units);
    return only.kind == Variable::Kind::Counter ? scales_[0] : 0;
  }

  const Layout& layout;
  Quantity quantity;
  std::vector<Term> terms;
  std::uint32_t signal = none;

 private:
  std::size_t add_term(Term term) {
    const auto index = static_cast<std::size_t>(std::find(terms.begin(), terms.end(), term) - terms.begin());
    if (index == terms.size()) {
      terms.push_back(term);
      scales_.push_back(layout.place(term.metric).scale);
    }
    return index;
  }

  /// "metric.category" or "metric[category]".
  bool add_category(std::string_view name) {
    const bool bracketed = name.ends_with(']');
    const std::size_t split = bracketed ? name.find('[') : name.rfind('.');
    if (split == std::string_view::npos) return false;
    const std::string_view metric_name = name.substr(0, split);
    const std::uint32_t column =
        layout.find_column(metric_name, name.substr(split + 1, name.size() - split - 1 - bracketed));
    if (column == none) return false;
    const std::uint32_t metric = layout.find_metric(metric_name);
    variables_.push_back({.numerator = {add_term({metric, column - layout.place(metric).first_column})}});
    return true;
  }

  void add_ratio(std::uint32_t index) {
    const RatioInfo& ratio = layout.schema().ratios[index];
    const Layout::Terms& parts = layout.terms(index);
    Variable variable{.kind = parts.over_cycles ? Variable::Kind::OverCycles : Variable::Kind::Ratio};
    variable.over_time = ratio.over_time;
    variable.scale = parts.numerator.empty() ? NAN : ratio.scale;
    if (ratio.per_unit && !parts.numerator.empty()) variable.units = layout.place(parts.numerator[0]).units;
    for (const std::uint32_t metric : parts.numerator) variable.numerator.push_back(add_term({metric}));
    for (const std::uint32_t metric : parts.denominator) variable.denominator.push_back(add_term({metric}));
    variables_.push_back(std::move(variable));
  }

  bool add_variable(std::string_view name) {
    if (const std::uint32_t found = layout.find_signal(name); found < layout.metrics()) {
      variables_.push_back({.numerator = {add_term({found})}});
    } else if (found != none) {
      add_ratio(found - layout.metrics());
    } else if (name == "cycles" || name == "seconds") {
      variables_.push_back({.kind = Variable::Kind::Cycles,
                            .scale = name == "cycles" ? 1 : quotient(1, core_hz_),
                            .over_time = name != "cycles"});
    } else if (name == "kernel_cycles" || name == "kernel_seconds") {
      variables_.push_back({.kind = Variable::Kind::KernelCycles,
                            .scale = name == "kernel_cycles" ? 1 : quotient(1, core_hz_),
                            .over_time = name != "kernel_cycles"});
    } else if (name == energy_delay_name && has_energy(layout)) {
      variables_.push_back({.kind = Variable::Kind::TimesKernelCycles,
                            .numerator = {add_term({layout.find_metric(energy_metric)})},
                            .scale = quotient(1, core_hz_),
                            .over_time = true});
    } else if (name == "sms") {
      const auto& metrics = layout.schema().metrics;
      const auto of_sms =
          std::find_if(metrics.begin(), metrics.end(), [](const auto& it) { return it.domain == domains::sm; });
      variables_.push_back({.kind = Variable::Kind::Units, .units = of_sms != metrics.end() ? of_sms->units : NAN});
    } else {
      return add_category(name);
    }
    return true;
  }

  [[noreturn]] void refuse_name(const std::string& name, std::size_t position) const {
    std::vector<std::string> known{built_in_names.begin(), built_in_names.end()};
    if (has_energy(layout)) known.emplace_back(energy_delay_name);
    for (const RatioInfo& ratio : layout.schema().ratios) known.push_back(ratio.name);
    for (const MetricInfo& metric : layout.schema().metrics) {
      known.push_back(metric.name);
      for (const std::string& category : metric.categories) {
        const bool plain = std::all_of(category.begin(), category.end(), is_name_letter) && !name.ends_with(']');
        known.push_back(plain ? metric.name + '.' + category : metric.name + '[' + category + ']');
      }
    }
    throw FormulaError(fmt::format("this log has no metric \"{}\"{}", name, did_you_mean(name, known)), position,
                       name.size());
  }

  /// The parser's names cannot hold dots or brackets, so each metric becomes a numbered variable. `origins` gets the
  /// place in `text` of each letter of the result.
  std::string rename(const std::string& text, std::vector<std::size_t>& origins) {
    std::string renamed;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
      for (end = at; end < text.size() && is_name_letter(text[end]);) ++end;
      const bool is_name = end > at && std::isdigit(static_cast<unsigned char>(text[at])) == 0 && text[at] != '.';
      if (is_name && text[end] == '[') end = std::min(text.find(']', end), text.size() - 1) + 1;
      end = std::max(end, at + 1);
      std::string word = text.substr(at, end - at);
      const bool assigns = word == "=" && text[end] != '=' &&
                           (at == 0 || std::string_view{"<>!="}.find(text[at - 1]) == std::string::npos);
      if (assigns) throw FormulaError("a formula cannot assign; compare with ==", at, 1);
      if (is_name && !parser_->GetFunDef().contains(word)) {
        if (!add_variable(word)) refuse_name(word, at);
        word = 'v' + std::to_string(variables_.size());
        parser_->DefineVar(word, &variables_.back().value);
      }
      renamed += word;
      origins.resize(renamed.size(), at);
    }
    return renamed;
  }

  void compile(const std::string& text) {
    parser_ = std::make_unique<mu::Parser>();
    std::vector<std::size_t> origins;
    try {
      parser_->SetExpr(rename(text, origins));
      parser_->Eval();
    } catch (const mu::ParserError& error) {
      const auto at = static_cast<std::size_t>(error.GetPos());
      if (error.GetCode() == mu::ecMISSING_PARENS) throw FormulaError("a bracket is not closed", text.size(), 0);
      if (error.GetCode() == mu::ecTOO_FEW_PARAMS || error.GetCode() == mu::ecTOO_MANY_PARAMS) {
        throw FormulaError("wrong number of arguments for " + error.GetToken(),
                           std::min(text.find(error.GetToken()), text.size()), error.GetToken().size());
      }
      if (at >= origins.size() || error.GetCode() == mu::ecUNEXPECTED_EOF)
        throw FormulaError("the formula ends too soon", text.size(), 0);
      const std::string rest = text.substr(origins[at], text.find(' ', origins[at] + 1) - origins[at]);
      throw FormulaError(fmt::format("\"{}\" is not expected here in the formula", trim(rest)), origins[at],
                         rest.size());
    }
    if (parser_->GetNumResults() != 1)
      throw FormulaError("a formula has one value, with no comma outside a function", text.rfind(','), 1);
  }

  void describe_name() {
    signal = layout.find_signal(quantity.name);
    if (signal != none && signal >= layout.metrics()) {
      const RatioInfo& ratio = layout.schema().ratios[signal - layout.metrics()];
      quantity.unit = quantity.total_unit = ratio.unit;
      quantity.description = ratio.description;
      quantity.peak = ratio.peak;
    } else if (quantity.name == energy_delay_name) {
      quantity.unit = quantity.total_unit = "J s";
      quantity.description = "The energy of the kernel time, times that time";
    } else if (!terms.empty()) {
      const MetricInfo& metric = layout.schema().metrics[terms[0].metric];
      quantity.total_unit = metric.unit;
      quantity.unit = rate_unit(metric.unit);
      quantity.description = metric.description;
      quantity.is_counter = true;
      quantity.scale = metric.scale;
      if (signal != none) quantity.categories = metric.categories;
    }
  }

  void describe_terms() {
    quantity.domain = domains::chip;
    if (terms.empty()) return;
    const MetricInfo& first = layout.schema().metrics[terms[0].metric];
    bool one_domain = true;
    quantity.by_instruction = quantity.by_buffer = true;
    for (const Term term : terms) {
      const MetricInfo& metric = layout.schema().metrics[term.metric];
      one_domain &= metric.domain == first.domain && metric.units == first.units;
      quantity.by_instruction &= metric.by_instruction;
      quantity.by_buffer &= metric.by_buffer;
      if (quantity.mark.empty()) quantity.mark = metric.mark;
    }
    if (one_domain) {
      quantity.domain = first.domain;
      quantity.units = first.units;
    }
  }

  double core_hz_;
  std::vector<double> scales_;  ///< Of `terms`.
  std::deque<Variable> variables_;
  std::unique_ptr<mu::Parser> parser_;  ///< Null for a bare name.
};

Formula::Formula(const std::string& text, const Layout& layout, double core_hz)
    : state_(std::make_unique<State>(text, layout, core_hz)) {}
Formula::Formula(Formula&&) noexcept = default;
Formula::~Formula() = default;

const Quantity& Formula::quantity() const { return state_->quantity; }
const std::vector<Term>& Formula::terms() const { return state_->terms; }
std::uint32_t Formula::signal() const { return state_->signal; }

double Formula::total(CountsView counts, ElapsedCycles time, bool one_unit) const {
  return state_->evaluate(counts, 1, time, true, one_unit);
}

double Formula::rate(CountsView counts, ElapsedCycles time, bool one_unit) const {
  if (!(time.cycles > 0)) return NAN;
  return state_->evaluate(counts, 1 / time.cycles,
                          {1, time.kernel_cycles / time.cycles, time.slowness, time.kernel_slowness}, false, one_unit);
}

double Formula::factor(bool one_unit) const { return state_->factor(one_unit); }

double Formula::total_of_columns(CountsView columns, ElapsedCycles time) const {
  Counts counts;
  for (const Term term : terms()) {
    const Layout::Place& place = state_->layout.place(term.metric);
    counts.push_back(term.category == none ? state_->layout.count(columns, term.metric)
                                           : columns[place.first_column + term.category]);
  }
  return total(counts, time);
}

bool Formula::is_rate() const {
  // Any counts will do that differ, so that no difference of two is 0.
  const auto repeated = [this](std::uint64_t times) {
    Counts counts;
    for (std::uint64_t index = 1; index <= terms().size(); ++index) counts.push_back(times * (1009 + 100'003 / index));
    return total(counts, static_cast<double>(times * 7919));
  };
  const double once = repeated(1);
  return std::abs(repeated(2) - once) <= 1e-9 * std::abs(once);
}

}  // namespace warpsight::log
