#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "logformat/schema/records.h"

// Rows as variable-length integers (LEB128). Decoders throw StoreError on bytes that no encoder wrote.

namespace warpsight::log {

using SparseRow = std::vector<SparseCount>;

/// CRC-32, continuing from `previous`.
std::uint32_t checksum(const void* data, std::size_t size, std::uint64_t previous = 0);

/// Appends the checksum of `bytes` to them.
void add_checksum(std::string& bytes);
/// Checks and removes it.
void remove_checksum(std::string& bytes);

/// A 0 is followed by the number of further zeros.
void encode_dense(std::span<const std::uint64_t> values, std::string& out);
/// Fills `values`, which must be all 0 and as many as were encoded.
void decode_dense(std::string_view bytes, std::span<std::uint64_t> values);

/// The row's size in 4 bytes, and for each count: the step from the previous subject, doubled, plus 1 if a kernel
/// follows; then the column and the value.
void encode_sparse(std::span<const SparseCount> row, std::string& out);
/// Each row's bytes.
std::vector<std::string_view> split_sparse(std::string_view bytes);
void decode_sparse(std::string_view bytes, SparseRow& row);

bool comes_before(const SparseCount& a, const SparseCount& b);

/// Adds one sorted row to another. `scratch` saves an allocation.
void add_sparse(SparseRow& sum, std::span<const SparseCount> row, SparseRow& scratch);

}  // namespace warpsight::log
