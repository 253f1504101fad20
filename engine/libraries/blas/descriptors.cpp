#include "engine/libraries/blas/descriptors.h"

#include <cstring>
#include <span>

namespace warpsight::libraries::blas {
namespace {

using Field = std::span<std::byte>;

template <class T>
Field field(T& value) {
  return std::as_writable_bytes(std::span{&value, 1});
}

[[noreturn]] void refuse_attribute(const std::string& kind, int attribute) {
  refuse("attribute " + std::to_string(attribute) + " of a " + kind);
}

Field field_of(MatrixLayout& layout, int attribute) {
  switch (attribute) {
    case 0: return field(layout.type);
    case 1: return field(layout.order);
    case 2: return field(layout.rows);
    case 3: return field(layout.columns);
    case 4: return field(layout.leading);
    case 5: return field(layout.batches);
    case 6: return field(layout.batch_stride);
    case 7: return field(layout.plane_offset);
    case 8: return field(layout.is_list);
    default: refuse_attribute("cublasLtMatrixLayout_t", attribute);
  }
}

Field field_of(MatmulDescription& description, int attribute) {
  if (attribute >= 17 && attribute <= 20) return field(description.scales[attribute - 17]);
  if (attribute >= 31 && attribute <= 35) return field(description.scale_modes[attribute - 31]);
  switch (attribute) {
    case 0: return field(description.mode);
    case 1: return field(description.factor_type);
    case 2: return field(description.pointer_mode);
    case 3: return field(description.of_a);
    case 4: return field(description.of_b);
    case 5: return field(description.of_c);
    case 6: return field(description.fill);
    case 7: return field(description.epilogue);
    case 8: return field(description.bias);
    case 10: return field(description.bias_stride);
    case 11: return field(description.auxiliary);
    case 12: return field(description.auxiliary_leading);
    case 13: return field(description.auxiliary_stride);
    case 14: return field(description.alpha_stride);
    case 15: return field(description.sm_target);
    case 21: return field(description.largest);
    case 22: return field(description.auxiliary_type);
    case 23: return field(description.auxiliary_scale);
    case 24: return field(description.auxiliary_largest);
    case 25: return field(description.allows_short_sums);
    case 26: return field(description.bias_type);
    case 36: return field(description.output_scales);
    case 37: return field(description.scale_modes[5]);
    default: refuse_attribute("cublasLtMatmulDesc_t", attribute);
  }
}

Field field_of(MatmulPreference& preference, int attribute) {
  if (attribute >= 5 && attribute <= 8) return field(preference.alignments[attribute - 5]);
  switch (attribute) {
    case 0: return field(preference.search_mode);
    case 1: return field(preference.workspace_bytes);
    case 3: return field(preference.reduction_schemes);
    case 9: return field(preference.most_waves);
    case 12: return field(preference.implementations);
    default: refuse_attribute("cublasLtMatmulPreference_t", attribute);
  }
}

Field field_of(MatmulAlgorithm& algorithm, int attribute) {
  switch (attribute) {
    case 0: return field(algorithm.id);
    case 1: return field(algorithm.tile);
    case 2: return field(algorithm.splits);
    case 3: return field(algorithm.reduction);
    case 4: return field(algorithm.swizzle);
    case 5: return field(algorithm.option);
    case 6: return field(algorithm.stages);
    case 7: return field(algorithm.inner_shape);
    case 8: return field(algorithm.cluster_shape);
    default: refuse_attribute("cublasLtMatmulAlgo_t", attribute);
  }
}

Field field_of(TransformDescription& description, int attribute) {
  switch (attribute) {
    case 0: return field(description.factor_type);
    case 1: return field(description.pointer_mode);
    case 2: return field(description.of_a);
    case 3: return field(description.of_b);
    default: refuse_attribute("cublasLtMatrixTransformDesc_t", attribute);
  }
}

template <class Descriptor>
Status set_attribute(Descriptor* descriptor, int attribute, const void* value, std::size_t bytes) {
  return guarded([&] {
    const Field target = field_of(need(descriptor), attribute);
    require(value != nullptr && bytes == target.size());
    std::memcpy(target.data(), value, bytes);
  });
}

/// With no room for the value, it gives only the size.
template <class Descriptor>
Status get_attribute(Descriptor* descriptor, int attribute, void* value, std::size_t bytes, std::size_t* written) {
  return guarded([&] {
    const Field source = field_of(need(descriptor), attribute);
    require(bytes == 0 ? written != nullptr : value != nullptr && bytes == source.size());
    if (bytes != 0) std::memcpy(value, source.data(), bytes);
    if (written != nullptr) *written = source.size();
  });
}

template <class Descriptor>
Status create_descriptor(Descriptor** result, const Descriptor& contents) {
  return guarded([&] {
    Descriptor*& place = need(result);
    place = new Descriptor{contents};
  });
}

template <class Descriptor>
Status place_descriptor(Descriptor* place, std::size_t bytes, const Descriptor& contents) {
  return guarded([&] {
    require(bytes >= sizeof contents, Status::AllocationFailed);
    need(place) = contents;
  });
}

}  // namespace

#define ATTRIBUTE_FUNCTIONS(name, Descriptor)                                                                \
  STAND_IN_API Status cublasLt##name##SetAttribute(Descriptor* descriptor, int attribute, const void* value, \
                                                   std::size_t bytes) {                                      \
    return set_attribute(descriptor, attribute, value, bytes);                                               \
  }                                                                                                          \
  STAND_IN_API Status cublasLt##name##GetAttribute(Descriptor* descriptor, int attribute, void* value,       \
                                                   std::size_t bytes, std::size_t* written) {                \
    return get_attribute(descriptor, attribute, value, bytes, written);                                      \
  }

#define DESCRIPTOR_FUNCTIONS(name, Descriptor)                          \
  ATTRIBUTE_FUNCTIONS(name, Descriptor)                                 \
  STAND_IN_API Status cublasLt##name##Destroy(Descriptor* descriptor) { \
    delete descriptor;                                                  \
    return Status::Success;                                             \
  }

DESCRIPTOR_FUNCTIONS(MatrixLayout, MatrixLayout)
DESCRIPTOR_FUNCTIONS(MatmulDesc, MatmulDescription)
DESCRIPTOR_FUNCTIONS(MatmulPreference, MatmulPreference)
DESCRIPTOR_FUNCTIONS(MatrixTransformDesc, TransformDescription)
ATTRIBUTE_FUNCTIONS(MatmulAlgoConfig, MatmulAlgorithm)

STAND_IN_API Status cublasLtMatrixLayoutCreate(MatrixLayout** layout, DataType type, std::uint64_t rows,
                                               std::uint64_t columns, std::int64_t leading) {
  return create_descriptor(layout, {type, rows, columns, leading});
}

STAND_IN_API Status cublasLtMatrixLayoutInit_internal(MatrixLayout* layout, std::size_t bytes, DataType type,
                                                      std::uint64_t rows, std::uint64_t columns, std::int64_t leading) {
  return place_descriptor(layout, bytes, {type, rows, columns, leading});
}

STAND_IN_API Status cublasLtMatmulDescCreate(MatmulDescription** description, ComputeType mode, DataType factor_type) {
  return create_descriptor(description, {mode, factor_type});
}

STAND_IN_API Status cublasLtMatmulDescInit_internal(MatmulDescription* description, std::size_t bytes, ComputeType mode,
                                                    DataType factor_type) {
  return place_descriptor(description, bytes, {mode, factor_type});
}

STAND_IN_API Status cublasLtMatmulPreferenceCreate(MatmulPreference** preference) {
  return create_descriptor(preference, {});
}

STAND_IN_API Status cublasLtMatmulPreferenceInit_internal(MatmulPreference* preference, std::size_t bytes) {
  return place_descriptor(preference, bytes, {});
}

STAND_IN_API Status cublasLtMatrixTransformDescCreate(TransformDescription** description, DataType factor_type) {
  return create_descriptor(description, {factor_type});
}

STAND_IN_API Status cublasLtMatrixTransformDescInit_internal(TransformDescription* description, std::size_t bytes,
                                                             DataType factor_type) {
  return place_descriptor(description, bytes, {factor_type});
}

}  // namespace warpsight::libraries::blas
