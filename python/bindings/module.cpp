// warpsight._core, which _core.pyi describes. No call lets go of the interpreter's lock, so one thread at a time uses a
// reader.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>

#include "logformat/remote/remote.h"
#include "logformat/report/records.h"
#include "logformat/schema/settings.h"
#include "python/bindings/values.h"
#include "support/reach.h"
#include "support/text.h"

namespace warpsight::python {
namespace {

namespace py = pybind11;
using Cycles = std::pair<std::uint64_t, std::uint64_t>;

/// A log's names are the program's, and need not be UTF-8.
py::str text_of(const std::string& bytes) { return py::bytes{bytes}.attr("decode")("utf-8", "replace"); }

py::list texts_of(const std::vector<std::string>& all) {
  py::list texts;
  for (const std::string& bytes : all) texts.append(text_of(bytes));
  return texts;
}

/// It takes the values over, with no copy.
template <class T>
py::array_t<T> array_of(std::vector<T>&& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner{owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); }};
  return py::array_t<T>(static_cast<py::ssize_t>(owned->size()), owned->data(), owner);
}

template <class Enum>
Enum choice_of(const std::string& name, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InputError("`by` is \"" + name + "\"; choose one of: " + join(names));
  return static_cast<Enum>(found - names.begin());
}

log::StatsQuery stats_query(const std::string& by, Cycles cycles) {
  return {
      {cycles.first, cycles.second},
      choice_of<log::StatsQuery::By>(by, {"run", "kernel", "stream", "line", "buffer", "range", "operator", "layer"})};
}

py::tuple samples_of(log::Reader& reader, const std::string& formula, const std::string& by, Cycles cycles,
                     bool totals) {
  const auto split =
      choice_of<log::TrackQuery::Rows>(by, {"chip", "category", "unit", "bank", "stream", "buffer", "line", "ptx"});
  SampleTable table = read_samples(reader, formula, split, {cycles.first, cycles.second}, totals);
  std::vector<std::int64_t> starts;
  for (const log::Range sample : table.samples) starts.push_back(static_cast<std::int64_t>(sample.from));
  return py::make_tuple(array_of(std::move(starts)), texts_of(table.columns), array_of(std::move(table.values)),
                        text_of(table.unit));
}

py::list records_of(log::Reader& reader, const std::string& kind, Cycles cycles, std::optional<std::uint32_t> sm) {
  py::list columns;
  for (log::RecordColumn& column : log::read_records(
           reader, {log::parse_record_kind(kind), {cycles.first, cycles.second}, sm.value_or(log::none)})) {
    const char* form = column.form == log::RecordColumn::Form::Name       ? "name"
                       : column.form == log::RecordColumn::Form::Optional ? "optional"
                                                                          : "number";
    columns.append(py::make_tuple(column.heading, form, array_of(std::move(column.values)), texts_of(column.names)));
  }
  return columns;
}

py::list metrics_of(const log::Reader& reader) {
  py::list rows;
  for (const log::MetricInfo& metric : reader.layout().schema().metrics) {
    rows.append(py::make_tuple(text_of(metric.name), text_of(metric.unit), text_of(metric.description),
                               texts_of(metric.categories)));
  }
  for (const log::RatioInfo& ratio : reader.layout().schema().ratios)
    rows.append(py::make_tuple(text_of(ratio.name), text_of(ratio.unit), text_of(ratio.description), py::list{}));
  return rows;
}

py::dict settings_of(const log::Reader& reader) {
  py::dict settings;
  for (const auto& [key, value] : log::settings_of(reader.catalog().run.configuration))
    settings[text_of(key)] = text_of(value);
  return settings;
}

void bind_reader(py::module_& module) {
  using log::Reader;
  py::class_<Reader>(module, "Reader", py::module_local())
      .def(py::init<const std::string&>())
      .def("refresh", &Reader::refresh)
      .def("status", [](const Reader& reader) { return log::status_name(reader.catalog().status); })
      .def("cycles", [](const Reader& reader) { return reader.catalog().cycles; })
      .def("target", [](const Reader& reader) { return text_of(reader.catalog().run.target); })
      .def("gpu", [](const Reader& reader) { return text_of(reader.catalog().run.chip.name); })
      .def("settings", settings_of)
      .def("metrics", metrics_of)
      .def("stats_csv", [](Reader& reader, const std::string& by,
                           Cycles cycles) { return text_of(log::stats_csv(reader, stats_query(by, cycles))); })
      .def("stats_json", [](Reader& reader, const std::string& by,
                            Cycles cycles) { return text_of(log::stats_json(reader, stats_query(by, cycles))); })
      .def("evaluate", [](Reader& reader, const std::string& formula, const std::string& by,
                          Cycles cycles) { return array_of(evaluate(reader, formula, stats_query(by, cycles))); })
      .def("mark",
           [](const Reader& reader, const std::string& formula) {
             return text_of(log::Formula{formula, reader.layout(), 1}.quantity().mark);
           })
      .def("samples", samples_of)
      .def("records", records_of);
}

}  // namespace
}  // namespace warpsight::python

PYBIND11_MODULE(_core, module) {
  using namespace warpsight;
  pybind11::register_local_exception<InputError>(module, "InputError", PyExc_ValueError);
  pybind11::register_local_exception<log::ConnectionError>(module, "RemoteError", PyExc_ConnectionError);
  module.def("is_remote", [](const std::string& path) { return log::split_remote(path).has_value(); });
  module.def("require_within",
             [](const std::string& folder, const std::string& path) { Reach{folder}.require(path, {folder}); });
  python::bind_reader(module);
}
