#include "gui/model/address_track.h"

#include <QRegularExpression>
#include <bit>

#include "logformat/tables.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t most_busiest_buffers = 3;
constexpr std::uint64_t narrowest_offsets = 2048;
constexpr const char* no_address_maps =
    "This log has no address maps. It is imported, older than they are, or of a run with --no-address-maps.";

std::uint32_t plane_of(const TrackSpec& spec, const log::Schema& schema) {
  if (schema.address_planes.empty()) throw InputError(no_address_maps);
  std::vector<std::string> names;
  for (const log::AddressPlane& plane : schema.address_planes) {
    if (plane.name == spec.formula) return std::uint32_t(names.size());
    names.push_back(plane.name);
  }
  throw InputError("an address map cannot show \"" + spec.formula + "\"; choose one of: " + join(names));
}

[[noreturn]] void refuse_buffer(const std::string& name, const log::Catalog& catalog) {
  std::vector<std::string> names;
  for (const log::BufferInfo& buffer : catalog.buffers) names.push_back(buffer.name);
  throw InputError("this log has no buffer \"" + name + '"' + did_you_mean(name, names));
}

}  // namespace

TrackSpec address_track(const log::Schema& schema, const log::BufferInfo* buffer, const std::string& plane) {
  TrackSpec spec{.kind = TrackSpec::Kind::Addresses, .formula = plane, .log_scale = true, .height = 150};
  if (plane.empty()) spec.formula = schema.address_planes.empty() ? "accesses" : schema.address_planes[0].name;
  if (buffer != nullptr) spec.scope = {log::Scope::Kind::Buffer, buffer->id, buffer->name};
  return spec;
}

std::vector<TrackSpec> busiest_address_tracks(log::Reader& reader, log::Range range, const std::string& plane) {
  const log::Catalog& catalog = reader.catalog();
  if (catalog.schema.address_planes.empty()) throw InputError(no_address_maps);
  std::vector<std::pair<double, std::uint32_t>> ranked;
  for (const log::BufferRow& row : log::buffer_table(reader, range)) {
    double sectors = 0;
    for (const log::MetricInfo& metric : catalog.schema.metrics) {
      if (metric.by_buffer && metric.unit == "sectors") sectors += reader.layout().sum(row.counts, metric.name);
    }
    if (sectors > 0) ranked.emplace_back(-sectors, row.buffer);
  }
  if (ranked.empty()) throw InputError("No timed launch touched a buffer in this range.");
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), most_busiest_buffers));
  std::vector<TrackSpec> tracks;
  for (const auto& entry : ranked) tracks.push_back(address_track(catalog.schema, catalog.buffer(entry.second), plane));
  return tracks;
}

TrackSpec parse_address_track(const log::Schema& schema, const std::string& text) {
  const std::size_t at = text.find('@');
  TrackSpec spec = address_track(schema, nullptr, at == std::string::npos ? "" : text.substr(0, at));
  spec.scope = {log::Scope::Kind::Buffer, 0, text.substr(at + 1)};
  return spec;
}

const log::BufferInfo* buffer_of(const TrackSpec& spec, const log::Catalog& catalog) {
  const log::BufferInfo* same = catalog.buffer(spec.scope.id);
  if (same != nullptr && (same->name == spec.scope.file || spec.scope.file.empty())) return same;
  const auto named = std::ranges::find(catalog.buffers, spec.scope.file, &log::BufferInfo::name);
  if (named != catalog.buffers.end()) return &*named;
  // A live run's buffer has only its number until a kernel's parameter names it.
  return same != nullptr && spec.scope.file == "buffer " + std::to_string(same->id) ? same : nullptr;
}

QString address_title(const TrackSpec& spec, const Contents& contents) {
  if (!spec.title.empty()) return text_of(spec.title);
  const auto& planes = contents.layout.schema().address_planes;
  const auto plane = std::ranges::find(planes, spec.formula, &log::AddressPlane::name);
  const log::BufferInfo* buffer = buffer_of(spec, contents.catalog);
  return text_of(buffer != nullptr ? buffer->name : spec.scope.file) + ": " +
         text_of(plane != planes.end() ? plane->title : spec.formula) + " by offset";
}

void read_addresses(log::Reader& reader, TrackData& data) {
  const log::Catalog& catalog = reader.catalog();
  const std::uint32_t plane = plane_of(data.spec, catalog.schema);
  const log::BufferInfo* buffer = buffer_of(data.spec, catalog);
  if (buffer == nullptr) refuse_buffer(data.spec.scope.file, catalog);
  const log::Range offsets = data.spec.offsets.value_or(log::Range{0, 0});
  const log::AddressMap map = reader.addresses({buffer->id, plane, data.edges, offsets.from, offsets.to});
  if (map.rows == 0 && data.edges.back() > catalog.addresses_until) {
    throw InputError("The log's budget left address maps out from cycle " + std::to_string(catalog.addresses_until) +
                     " on.");
  }
  if (map.rows == 0) throw InputError("No timed launch touched " + buffer->name + " in this range.");

  log::Track& track = data.track;
  data.first_offset = map.first_offset;
  data.row_bytes = map.row_bytes;
  data.unit = catalog.schema.address_planes[plane].is_level ? "sectors" : "sectors / cycle";
  track.quantity.description = catalog.schema.address_planes[plane].description;
  for (std::uint32_t row = 0; row < map.rows; ++row)
    track.rows.push_back({std::to_string(map.first_offset + row * map.row_bytes), {}});
  track.values.reserve(map.sectors.size());
  for (std::size_t bin = 0; bin + 1 < data.edges.size(); ++bin) {
    const auto cycles = float(track.bins.emplace_back(log::Range{data.edges[bin], data.edges[bin + 1]}).cycles());
    for (const float sectors : std::span{map.sectors}.subspan(bin * map.rows, map.rows))
      track.values.push_back(sectors > 0 ? sectors / cycles : NAN);
  }
}

QString format_offset(std::uint64_t bytes, std::uint64_t apart) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  if (bytes == 0) return "0";
  std::size_t power = std::min<std::size_t>((std::bit_width(bytes) - 1) / 10, units.size() - 1);
  while (power > 0 && apart < (std::uint64_t{1} << 10 * power) / 4) --power;
  const double value = double(bytes) / double(std::uint64_t{1} << 10 * power);
  return (value == std::floor(value) ? format_whole(value)
                                     : QString::number(value, 'f', 2).remove(QRegularExpression{"0$"})) +
         ' ' + units[power];
}

std::vector<std::pair<double, QString>> offset_marks(const TrackData& data, int most) {
  const std::uint64_t bytes = data.row_bytes * data.track.rows.size();
  const std::uint64_t step = std::bit_ceil(std::max(bytes / std::uint64_t(std::max(most - 1, 1)), data.row_bytes));
  std::vector<std::pair<double, QString>> marks;
  for (std::uint64_t at = (data.first_offset + step - 1) / step * step; at <= data.first_offset + bytes; at += step)
    marks.emplace_back(double(at - data.first_offset) / double(bytes), format_offset(at, step));
  if (marks.size() >= 2) return marks;
  return {{0, format_offset(data.first_offset, data.row_bytes)},
          {1, format_offset(data.first_offset + bytes, data.row_bytes)}};
}

log::Range zoomed_offsets(log::Range old, std::uint64_t buffer_bytes, double share, double factor) {
  const double bytes =
      std::min(std::max(double(old.cycles()) / factor, double(narrowest_offsets)), double(buffer_bytes));
  const double from =
      std::clamp(double(old.from) + share * (double(old.cycles()) - bytes), 0.0, double(buffer_bytes) - bytes);
  return log::Range{std::uint64_t(from), std::uint64_t(from + bytes)};
}

}  // namespace warpsight::gui
