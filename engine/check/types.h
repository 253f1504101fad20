#pragma once

#include "engine/exec/code/op.h"
#include "engine/exec/observer.h"

// The executor's words, which all of the checks use.

namespace warpsight::check {

using exec::EachBit;
using exec::first_lane;
using exec::has_lane;
using exec::lane_bit;
using exec::Span;
using exec::SyncEvent;
using exec::u16;
using exec::u32;
using exec::u64;
using exec::u8;
using exec::Verb;
using exec::WarpAccess;
using isa::Space;

inline constexpr u32 absent = 0xffffffff;
inline constexpr Span everywhere{0, ~Address{0}};

constexpr bool overlap(Span one, Span other) { return one.begin < other.end && other.begin < one.end; }
constexpr bool holds(Span outer, Span inner) { return outer.begin <= inner.begin && inner.end <= outer.end; }
constexpr bool is_shared(Space space) { return space == Space::Shared || space == Space::RemoteShared; }

/// The threads among which an access is atomic, or a fence holds. A plain access has none.
enum class Reach : u8 { None, Block, Cluster, Device };

/// What carries an access out. All but the thread go on after the instruction, until the program waits for them.
/// Another kind of asynchronous work needs a value here, and its batches in BlockOrder or else an mbarrier.
enum class Engine : u8 { Thread, Copies, Bulk, Products, RemoteStores };

}  // namespace warpsight::check
