#include <gtest/gtest.h>
#include <bit>
#include <cstring>

#include "engine/lower/program.h"
#include "support/files.h"
#include "tests/exec/driver/driver.h"
#include "tests/exec/driver/whole_observer.h"
#include "tests/helpers/files.h"
#include "tests/validation/conformance/suite.h"

namespace warpsight::conformance {
namespace {

using testing::Mode;

vector<u64> run_form(exec::Machine& machine, exec::Module& module, const Form& form, const vector<u64>& inputs,
                     Mode mode) {
  vector<u64> results(form.cases * form.out_slots(), output_fill);
  const auto upload = [&](const vector<u64>& data) {
    const Address address =
        machine.memory().allocate(data.size() * sizeof(u64), exec::MemoryKind::Device, "records")->address;
    std::memcpy(machine.memory().host(address), data.data(), data.size() * sizeof(u64));
    return address;
  };
  const std::array<u64, 3> parameters{upload(inputs), upload(results), form.cases};
  exec::LaunchRequest request{.kernel = module.kernel(form.kernel)};
  request.shape = {.grid = {static_cast<unsigned>(form.cases / form.threads)},
                   .block = {form.threads},
                   .shared_bytes = request.kernel->program().static_shared_bytes};
  const auto bytes = std::as_bytes(std::span{parameters});
  request.parameters.assign(bytes.begin(), bytes.end());
  testing::run_to_end(machine, *machine.make_launch(request), mode);
  if (const auto fault = machine.fault()) {
    machine.forget_fault();
    throw std::runtime_error(fault->message());
  }
  std::memcpy(results.data(), machine.memory().host(parameters[1]), results.size() * sizeof(u64));
  for (const Address address : {parameters[0], parameters[1]}) machine.memory().free(address);
  return results;
}

void expect_every_form_to_match(Mode mode, const exec::MachineOptions& options) {
  const string ptx = testing::binary_dir() / "tests/validation/conformance/conformance.ptx";
  const Golden golden = read_golden(testing::source_dir() / "tests/validation/conformance/h100.golden");
  Suite suite;
  read_suite(ptx, suite);
  ASSERT_EQ(suite.forms.size(), golden.entries.size());
  exec::Machine machine{options};
  exec::Module& module = machine.load_module({{ptx, read_file(ptx, 16_MiB)}});
  for (const Form& form : suite.forms) {
    try {
      const vector<u64> inputs = make_inputs(form, golden.seed);
      const string mismatch = first_mismatch(form, inputs, expected_results(golden, form, hash_inputs(inputs)),
                                             run_form(machine, module, form, inputs, mode));
      if (!mismatch.empty()) ADD_FAILURE() << mismatch;
    } catch (const std::exception& error) {
      ADD_FAILURE() << form.title << ": " << error.what();
    }
  }
}

TEST(Conformance, EveryFormMatchesTheH100InWindows) { expect_every_form_to_match(Mode::Windowed, {.strict = true}); }

TEST(Conformance, EveryFormMatchesTheH100UntimedAndUnoptimized) {
  expect_every_form_to_match(Mode::Untimed, {.optimize = false, .strict = true});
}

TEST(Conformance, EveryFormMatchesTheH100OnAHostWithoutVectors) {
  expect_every_form_to_match(Mode::Windowed, {.strict = true, .vectors = false});
}

/// A sum over all that each lane accesses, which does not depend on how lanes are grouped.
struct AccessDigest final : testing::WholeObserver {
  void access(const exec::ObservedBlock& block, const exec::WarpAccess& made) override {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      if ((made.lanes >> lane & 1) == 0) continue;
      add(block, made.site,
          {lane, made.tiles != nullptr ? made.begin : made.address(lane), made.bytes, u64(made.space), u64(made.verb)});
    }
  }
  void sync(const exec::ObservedBlock& block, const exec::SyncEvent& event) override {
    add(block, event.site, {u64(event.kind), event.lanes, event.named});
  }

  void add(const exec::ObservedBlock& block, const exec::EventSite& site, std::initializer_list<u64> words) {
    u64 hash = (block.launch_index() << 32) + (site.instruction << 5) + site.warp;
    for (const u64 word : words) hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29);
    sum += hash;
    ++count;
  }

  u64 sum = 0, count = 0;
};

TEST(Conformance, AnObserverChangesNoResultAndSeesTheSameWithVectorsAsWithout) {
  AccessDigest with, without;
  expect_every_form_to_match(Mode::Windowed, {.strict = true, .observer = &with});
  expect_every_form_to_match(Mode::Windowed, {.strict = true, .vectors = false, .observer = &without});
  EXPECT_GT(with.count, 0);
  EXPECT_EQ(with.count, without.count);
  EXPECT_EQ(with.sum, without.sum);
}

}  // namespace
}  // namespace warpsight::conformance
