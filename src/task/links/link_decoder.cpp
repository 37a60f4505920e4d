#include "task/links/link_decoder.h"

#include <vector>

#include "nn/layers/layer.h"

namespace gnntrain {
namespace {

// A square matrix, seen so that its diagonal is the first column.
DeviceMatrix skewed(DeviceMatrix square) { return {square.data, square.rows, square.cols + 1}; }
DeviceMatrix as_column(DeviceMatrix row) { return {row.data, row.cols, 1}; }

}  // namespace

LinkDecoder::LinkDecoder(Backend& backend, Parameters& parameters, LinkScore score, std::size_t width)
    : backend_(&backend),
      parameters_(&parameters),
      width_(width),
      sources_(backend),
      targets_(backend),
      gathered_(backend),
      dot_gradient_(backend),
      scratch_(backend),
      grid_offsets_(backend),
      grid_entries_(backend),
      transposing_order_(backend) {
  if (score == LinkScore::distmult) {
    diagonal_ = parameters.ones("decoder.weight", width);
    sources_.weight = parameters.derived(width, width);
  } else if (score == LinkScore::mlp) {
    const double bound = linear_bound(2 * width);
    sources_.weight = parameters.matrix("decoder.lin_source.weight", width, width, bound);
    sources_.bias = parameters.bias("decoder.lin_source.bias", width, bound);
    targets_.weight = parameters.matrix("decoder.lin_target.weight", width, width, bound);
    out_ = parameters.matrix("decoder.out.weight", width, 1, linear_bound(width));
  }
}

void LinkDecoder::prepare(End& end, ConstMatrix vectors) {
  end.vectors = end.prepared = vectors;
  if (!end.weight) return;
  const DeviceMatrix output = room(end.values, vectors.rows);
  const LinearTerm term = {vectors, parameters_->value(*end.weight)};
  backend_->run(Linear{
      {&term, 1}, {.bias = end.bias ? parameters_->value(*end.bias).data : DevicePtr<float>()}, output});
  end.prepared = output;
}

void LinkDecoder::prepare_sources(ConstMatrix vectors, DevicePtr<const std::uint32_t> rows,
                                  std::size_t count) {
  if (diagonal_) {
    backend_->run(CopyBlock{as_column(parameters_->value(*diagonal_)),
                            skewed(parameters_->value(sources_.weight.value())), width_, 1});
  }
  const DeviceMatrix gathered = room(gathered_, count);
  backend_->run(CopyBlock{.input = vectors, .output = gathered, .rows = count, .cols = width_, .from = rows});
  prepare(sources_, gathered);
}

void LinkDecoder::prepare_targets(ConstMatrix vectors) { prepare(targets_, vectors); }

void LinkDecoder::score(const SparseRows& pairs, DevicePtr<float> output) {
  backend_->run(EdgeDots{pairs, {1, width_}, dotted_sources(), targets_.vectors, output});
  if (!out_) return;
  const DeviceMatrix rest = {scratch_.reset(pairs.entries), pairs.rows, pairs.entries / pairs.rows};
  backend_->run(PairScores{
      pairs, {1, width_}, sources_.prepared, targets_.prepared, parameters_->value(*out_).data, rest.data});
  const DeviceMatrix scores = {output, rest.rows, rest.cols};
  backend_->run(Elementwise{scores, {.addend = rest}, scores});
}

void LinkDecoder::lay_out_grid(std::size_t sources, std::size_t targets) {
  if (sources == grid_.first && targets <= grid_.second) return;
  grid_ = {sources, targets};
  const auto fill = [](DeviceArray<std::uint32_t>& array, std::size_t count, const auto& value_at) {
    std::vector<std::uint32_t> values(count);
    for (std::size_t at = 0; at < count; ++at) values[at] = low_word(value_at(at));
    array.upload(values);
  };
  fill(transposing_order_, sources * width_,
       [&](std::size_t at) { return at % sources * width_ + at / sources; });
  if (!out_) return;
  fill(grid_offsets_, targets + 1, [&](std::size_t row) { return row * sources; });
  fill(grid_entries_, targets * sources, [&](std::size_t at) { return at % sources; });
}

void LinkDecoder::score_all(std::size_t first, DeviceMatrix output) {
  lay_out_grid(output.cols, output.rows);
  if (out_) {
    const SparseRows all = {output.rows, output.size(), grid_offsets_.data(), grid_entries_.data()};
    backend_->run(PairScores{all,
                             {1, width_},
                             targets_.prepared.slice(first, output.rows),
                             sources_.prepared,
                             parameters_->value(*out_).data,
                             output.data});
  }
  const DeviceMatrix transposed = {scratch_.reset(width_ * output.cols), width_, output.cols};
  backend_->run(
      Reorder{dotted_sources().data, transposing_order_.data(), transposed.size(), transposed.data});
  const LinearTerm term = {targets_.vectors.slice(first, output.rows), transposed};
  backend_->run(Linear{{&term, 1}, {.addend = out_ ? output : DeviceMatrix()}, output});
}

void LinkDecoder::pass_back(const End& end, ConstMatrix gradient, DeviceMatrix vector_gradient, bool adds) {
  const LinearTerm term = {end.vectors, parameters_->value(end.weight.value()),
                           parameters_->gradient(end.weight.value()), vector_gradient,
                           adds ? vector_gradient.rows : 0};
  backend_->run(LinearBackward{
      {&term, 1}, {gradient}, end.bias ? parameters_->gradient(*end.bias).data : DevicePtr<float>()});
}

// The gradient of the prepared sources first serves as room for the rows' parts of that of `out`.
void LinkDecoder::backward_through_perceptron(const SparseRows& pairs, const EdgeRows& by_target,
                                              DevicePtr<const float> gradient, DeviceMatrix source_gradient,
                                              DeviceMatrix target_gradient) {
  const Weight out = out_.value();
  PairScoresBackward op = {{pairs},
                           {1, width_},
                           sources_.prepared,
                           targets_.prepared,
                           parameters_->value(out).data,
                           gradient,
                           room(sources_.gradient, pairs.rows),
                           0,
                           true};
  backend_->run(op);
  backend_->run(EpilogueBackward{{op.output}, op.output, parameters_->gradient(out).data});
  op.for_vector = false;
  backend_->run(op);
  pass_back(sources_, op.output, source_gradient, true);
  const DeviceMatrix of_targets = room(targets_.gradient, target_gradient.rows);
  backend_->run(PairScoresBackward{by_target, op.shape, op.others, op.own, op.vector, gradient, of_targets});
  pass_back(targets_, of_targets, target_gradient, true);
}

ConstMatrix LinkDecoder::backward(const SparseRows& pairs, const EdgeRows& by_target,
                                  DevicePtr<const float> gradient, DeviceMatrix target_gradient) {
  const DeviceMatrix of_dotted = room(dot_gradient_, pairs.rows);
  backend_->run(HeadAggregate{{pairs}, {1, width_}, gradient, targets_.vectors, {}, of_dotted});
  backend_->run(HeadAggregate{by_target, {1, width_}, gradient, dotted_sources(), {}, target_gradient});
  if (out_) backward_through_perceptron(pairs, by_target, gradient, of_dotted, target_gradient);
  if (!diagonal_) return of_dotted;
  const DeviceMatrix of_vectors = room(sources_.gradient, pairs.rows);
  pass_back(sources_, of_dotted, of_vectors, false);
  backend_->run(CopyBlock{skewed(parameters_->gradient(sources_.weight.value())),
                          as_column(parameters_->gradient(*diagonal_)), width_, 1});
  return of_vectors;
}

void LinkDecoder::release() { targets_.values.release(); }

}  // namespace gnntrain
