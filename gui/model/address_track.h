#pragma once

#include "gui/model/track_data.h"

// Address maps: where in a buffer something happens, over time.

namespace warpsight::gui {

/// Without a buffer, it stands for those that `busiest_address_tracks` will choose. An empty plane is the log's first.
TrackSpec address_track(const log::Schema& schema, const log::BufferInfo* buffer, const std::string& plane = {});
/// Maps of the few buffers with the most traffic in `range`. Throws InputError if there is none.
std::vector<TrackSpec> busiest_address_tracks(log::Reader& reader, log::Range range, const std::string& plane = {});
/// For "BUFFER" or "PLANE@BUFFER".
TrackSpec parse_address_track(const log::Schema& schema, const std::string& text);

/// Null if the log has no buffer of that name.
const log::BufferInfo* buffer_of(const TrackSpec& spec, const log::Catalog& catalog);
/// "A: L2 misses by offset".
QString address_title(const TrackSpec& spec, const Contents& contents);

/// `data` has its spec and edges. Its values are sectors in each cycle, and NaN where there were none. A row's label is
/// its first offset. Throws InputError, in words for the user, if the log has no such map.
void read_addresses(log::Reader& reader, TrackData& data);

/// "1.5 MiB", with enough digits to tell it from an offset that lies `apart` from it.
QString format_offset(std::uint64_t bytes, std::uint64_t apart);
/// At most `most` round offsets, each with its share of the map's height from the foot.
std::vector<std::pair<double, QString>> offset_marks(const TrackData& data, int most);
/// The offsets after zooming by `factor` about this share of the height.
log::Range zoomed_offsets(log::Range old, std::uint64_t buffer_bytes, double share, double factor);

}  // namespace warpsight::gui
