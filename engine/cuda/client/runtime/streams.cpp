// Streams, events, callbacks and capture.

#include "engine/cuda/client/shared_memory.h"
#include "engine/cuda/client/tasks.h"

namespace warpsight::cuda::client {
namespace {

using abi::AttributeValue;

constexpr unsigned external_event = 1, between_processes = 4;

enum class CaptureStatus : int { None, Active, Invalidated };

Status call_later(const Stream* stream, const protocol::Callback& callback) {
  return runtime([&](Context& context) {
    require(callback.function != nullptr);
    Stream& queue = context.streams.at(stream);
    if (callback.takes_stream) context.streams.refuse_if_capturing(queue);
    context.streams.submit(queue, {callback});
  });
}

Status await_stream(const Stream* stream, bool poll) {
  return runtime([&](Context& context) {
    Stream& awaited = context.streams.at(stream);
    context.streams.refuse_if_capturing(awaited);
    context.streams.refuse_during_capture();
    context.streams.synchronize(awaited, poll);
  });
}

Status await_event(const Event* event, bool poll) {
  return runtime([&](Context& context) {
    const Event& awaited = context.streams.events.at(event);
    if (!awaited.captured) context.streams.refuse_during_capture();
    context.streams.synchronize(awaited, poll);
  });
}

}  // namespace

CUDA_API Status cudaStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  return runtime([&](Context& context) {
    Stream*& result = need(stream);
    result = context.streams.create(flags, priority);
  });
}
CUDA_API Status cudaStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
CUDA_API Status cudaStreamCreate(Stream** stream) { return cudaStreamCreateWithPriority(stream, 0, 0); }

CUDA_API Status cudaStreamDestroy(const Stream* stream) {
  return runtime([&](Context& context) { context.streams.destroy(stream); });
}

CUDA_API Status cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  give(least, Streams::least_priority);
  give(greatest, Streams::greatest_priority);
  return local();
}

CUDA_API Status cudaStreamGetPriority(const Stream* stream, int* priority) {
  return runtime([&](Context& context) { need(priority) = context.streams.at(stream).priority; });
}

CUDA_API Status cudaStreamGetFlags(const Stream* stream, unsigned* flags) {
  return runtime([&](Context& context) { need(flags) = context.streams.at(stream).flags; });
}

CUDA_API Status cudaStreamGetId(const Stream* stream, std::uint64_t* id) {
  return runtime([&](Context& context) { need(id) = context.streams.at(stream).id; });
}

CUDA_API Status cudaStreamGetDevice(const Stream* stream, int* device) {
  return runtime([&](Context& context) {
    context.streams.at(stream);
    need(device) = 0;
  });
}

CUDA_API Status cudaStreamSetAttribute(const Stream* stream, abi::LaunchAttribute::Id id, const AttributeValue* value) {
  return runtime([&](Context& context) {
    const abi::LaunchAttribute attribute{id, need(value)};
    protocol::Launch launch;
    apply_attributes(context, {&attribute, 1}, launch);
    if (launch.priority) context.streams.at(stream).priority = *launch.priority;
    if (launch.window) context.streams.at(stream).window = *launch.window;
    context.streams.at(stream).attributes[static_cast<int>(id)] = *value;
  });
}

CUDA_API Status cudaStreamGetAttribute(const Stream* handle, abi::LaunchAttribute::Id id, AttributeValue* value) {
  return runtime([&](Context& context) {
    Stream& stream = context.streams.at(handle);
    need(value) = stream.attributes[static_cast<int>(id)];
    if (id == abi::LaunchAttribute::Id::Priority) (*value)[0] = static_cast<std::uint32_t>(stream.priority);
  });
}

CUDA_API Status cudaStreamCopyAttributes(const Stream* to, const Stream* from) {
  return runtime([&](Context& context) {
    context.streams.at(to).attributes = context.streams.at(from).attributes;
    context.streams.at(to).priority = context.streams.at(from).priority;
    context.streams.at(to).window = context.streams.at(from).window;
  });
}

CUDA_API Status cudaStreamSynchronize(const Stream* stream) { return await_stream(stream, false); }

CUDA_API Status cudaStreamQuery(const Stream* stream) { return await_stream(stream, true); }

CUDA_API Status cudaStreamWaitEvent(const Stream* stream, const Event* event, unsigned flags) {
  return runtime([&](Context& context) {
    require(flags <= external_event);
    context.streams.wait_for(context.streams.events.at(event), context.streams.at(stream), flags == external_event);
  });
}

CUDA_API Status cudaLaunchHostFunc(const Stream* stream, void* function, void* argument) {
  return call_later(stream, {function, argument});
}

CUDA_API Status cudaStreamAddCallback(Stream* stream, void* function, void* argument, unsigned flags) {
  return flags != 0 ? local(Status::InvalidValue) : call_later(stream, {function, argument, stream, true});
}

CUDA_API Status cudaEventCreateWithFlags(Event** event, unsigned flags) {
  return runtime([&](Context& context) {
    require(event != nullptr && flags <= 7 && ((flags & between_processes) == 0 || (flags & Event::no_timing) != 0));
    *event = context.streams.events.add({flags, &context.contexts.current()});
  });
}
CUDA_API Status cudaEventCreate(Event** event) { return cudaEventCreateWithFlags(event, 0); }

CUDA_API Status cudaEventDestroy(const Event* event) {
  return runtime([&](Context& context) { context.streams.events.remove(event); });
}

CUDA_API Status cudaEventRecordWithFlags(const Event* event, const Stream* stream, unsigned flags) {
  return runtime([&](Context& context) {
    require(flags <= external_event);
    context.streams.record(context.streams.events.at(event), context.streams.at(stream), flags == external_event);
  });
}
CUDA_API Status cudaEventRecord(const Event* event, const Stream* stream) {
  return cudaEventRecordWithFlags(event, stream, 0);
}

CUDA_API Status cudaEventSynchronize(const Event* event) { return await_event(event, false); }

CUDA_API Status cudaEventQuery(const Event* event) { return await_event(event, true); }

CUDA_API Status cudaEventElapsedTime(float* milliseconds, const Event* start, const Event* end) {
  return runtime([&](Context& context) {
    for (const Event* handle : {start, end}) {
      const Event& event = context.streams.events.at(handle);
      require(event.recorded != 0 && (event.flags & Event::no_timing) == 0, Status::InvalidHandle);
      context.streams.synchronize(event, true);
    }
    const protocol::Reply cycles =
        context.connection.ask(protocol::EventTimes{as_address(start), as_address(end)}).reply;
    const auto difference = static_cast<double>(static_cast<std::int64_t>(cycles.second - cycles.first));
    need(milliseconds) = static_cast<float>(1000 * difference / context.connection.device().core_hz);
  });
}
CUDA_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);

// Capture.

CUDA_API Status cudaStreamBeginCapture(const Stream* stream, CaptureMode mode) {
  return runtime([&](Context& context) {
    context.streams.begin_capture(context.streams.at(stream), *context.streams.graphs.add(), {}, mode);
  });
}

CUDA_API Status cudaStreamBeginCaptureToGraph(const Stream* stream, const Graph* graph, Node* const* dependencies,
                                              const void*, std::size_t count, CaptureMode mode) {
  return runtime([&](Context& context) {
    context.streams.begin_capture(context.streams.at(stream), context.graph(graph), {dependencies, count}, mode);
  });
}

CUDA_API Status cudaStreamEndCapture(const Stream* stream, Graph** graph) {
  give(graph, nullptr);
  return runtime([&](Context& context) { give(graph, context.streams.end_capture(context.streams.at(stream))); });
}

CUDA_API Status cudaThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return runtime([&](Context&) { std::swap(need(mode), Streams::thread_capture_mode()); });
}

CUDA_API Status cudaStreamGetCaptureInfo(const Stream* handle, CaptureStatus* status, std::uint64_t* id, Graph** graph,
                                         Node* const** dependencies, const EdgeData** edge_data, std::size_t* count) {
  return runtime([&](Context& context) {
    Stream& stream = context.streams.at(handle);
    require(!context.streams.is_held_by_capture(stream), Status::CaptureImplicit);
    need(status) = !stream.capture               ? CaptureStatus::None
                   : stream.capture->invalidated ? CaptureStatus::Invalidated
                                                 : CaptureStatus::Active;
    if (!stream.capture) return;
    stream.capture->edge_data.resize(stream.frontier.size());
    give(id, stream.capture->id);
    give(graph, stream.capture->graph);
    give(dependencies, stream.frontier.data());
    give(edge_data, stream.capture->edge_data.data());
    give(count, stream.frontier.size());
  });
}
CUDA_ALIAS(cudaStreamGetCaptureInfo_v3, cudaStreamGetCaptureInfo);

CUDA_API Status cudaStreamGetCaptureInfo_v2(const Stream* stream, CaptureStatus* status, std::uint64_t* id,
                                            Graph** graph, Node* const** dependencies, std::size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, dependencies, nullptr, count);
}

CUDA_API Status cudaStreamIsCapturing(const Stream* stream, CaptureStatus* status) {
  return cudaStreamGetCaptureInfo_v2(stream, status, nullptr, nullptr, nullptr, nullptr);
}

CUDA_API Status cudaStreamUpdateCaptureDependencies_v2(const Stream* handle, Node* const* nodes, const void*,
                                                       std::size_t count, unsigned replaces) {
  return runtime([&](Context& context) {
    Stream& stream = context.streams.at(handle);
    require(stream.capture != nullptr, Status::IllegalState);
    const std::vector<Node*> added(nodes, nodes + count);  // They may be the frontier itself.
    if (replaces != 0) {
      stream.frontier.clear();
      stream.freed.clear();
    }
    for (Node* node : added) {
      if (std::ranges::count(stream.frontier, node) == 0) stream.frontier.push_back(node);
    }
  });
}

CUDA_API Status warpsight_update_capture_12(const Stream* stream, Node* const* nodes, std::size_t count,
                                            unsigned replaces) {
  return cudaStreamUpdateCaptureDependencies_v2(stream, nodes, nullptr, count, replaces);
}
CUDA_VERSIONED(cudaStreamUpdateCaptureDependencies, warpsight_update_capture_12,
               cudaStreamUpdateCaptureDependencies_v2);
CUDA_PER_THREAD(warpsight_update_own_capture_12, warpsight_update_capture_12);
CUDA_PER_THREAD(warpsight_update_own_capture_13, cudaStreamUpdateCaptureDependencies_v2);
CUDA_VERSIONED(cudaStreamUpdateCaptureDependencies_ptsz, warpsight_update_own_capture_12,
               warpsight_update_own_capture_13);

}  // namespace warpsight::cuda::client
