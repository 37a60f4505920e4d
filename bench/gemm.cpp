// The seconds of the CPU's matrix products and weight gradients, on shapes of the standard workload.
#include <fmt/format.h>

#include "arguments.h"
#include "compute/cpu/cpu_backend.h"
#include "doctor/trial.h"

namespace gnntrain::bench {
namespace {

void measure(const Arguments& arguments) {
  const bool bf16 = arguments.has("--bf16");
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  std::vector<std::string> entries;
  for (const OpShape& shape : {OpShape{90'000, 200, 256}, {15'000, 512, 256}, {1024, 512, 47}}) {
    Trial operands(*backend, shape);
    const LinearTerm term = {operands.rounded(shape.rows, shape.in, bf16).device,
                             operands.random(shape.in, shape.out).device,
                             operands.random(shape.in, shape.out).device};
    const Linear forward = {
        {&term, 1}, {}, operands.rounded(shape.rows, shape.out, bf16 && shape.out % 2 == 0).device, bf16};
    const LinearBackward backward = {
        .terms = {&term, 1}, .gradient = {operands.random(shape.rows, shape.out).device}, .bf16 = bf16};
    entries.push_back(fmt::format(R"("{0}x{1}x{2} product": {3}, "{0}x{1}x{2} weight gradient": {4})",
                                  shape.rows, shape.in, shape.out,
                                  median_seconds(7, [&] { backend->run(forward); }),
                                  median_seconds(7, [&] { backend->run(backward); })));
  }
  fmt::print("{{{}}}\n", fmt::join(entries, ", "));
}

}  // namespace
}  // namespace gnntrain::bench

int main(int argc, char** argv) { return gnntrain::bench::run(argc, argv, gnntrain::bench::measure); }
