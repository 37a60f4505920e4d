#include "nn/link_decoder.h"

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
      scratch_(backend),
      grid_offsets_(backend),
      grid_entries_(backend) {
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
  if (!out_) return backend_->run(EdgeDots{pairs, {1, width_}, sources_.prepared, targets_.prepared, output});
  backend_->run(PairScores{
      pairs, {1, width_}, sources_.prepared, targets_.prepared, parameters_->value(*out_).data, output});
}

void LinkDecoder::lay_out_grid(std::size_t sources, std::size_t targets) {
  if (sources == grid_.first && targets <= grid_.second) return;
  grid_ = {sources, targets};
  std::vector<std::uint32_t> entries(sources * (out_ ? targets : width_));
  for (std::size_t at = 0; at < entries.size(); ++at)
    entries[at] = low_word(out_ ? at % sources : at % sources * width_ + at / sources);
  grid_entries_.upload(entries);
  std::vector<std::uint32_t> offsets(targets + 1);
  for (std::size_t row = 0; row < offsets.size(); ++row) offsets[row] = low_word(row * sources);
  grid_offsets_.upload(offsets);
}

void LinkDecoder::score_all(std::size_t first, DeviceMatrix output) {
  const ConstMatrix sources = sources_.prepared;
  const ConstMatrix targets = targets_.prepared.slice(first, output.rows);
  lay_out_grid(sources.rows, targets.rows);
  if (out_) {
    const SparseRows all = {targets.rows, output.size(), grid_offsets_.data(), grid_entries_.data()};
    return backend_->run(
        PairScores{all, {1, width_}, targets, sources, parameters_->value(*out_).data, output.data});
  }
  const DeviceMatrix transposed = {scratch_.reset(sources.size()), width_, sources.rows};
  backend_->run(Reorder{sources.data, grid_entries_.data(), sources.size(), transposed.data});
  const LinearTerm term = {targets, transposed};
  backend_->run(Linear{{&term, 1}, {}, output});
}

void LinkDecoder::pass_back(const End& end, ConstMatrix gradient, DeviceMatrix vector_gradient) {
  const LinearTerm term = {end.vectors, parameters_->value(end.weight.value()),
                           parameters_->gradient(end.weight.value()), vector_gradient};
  backend_->run(LinearBackward{
      {&term, 1}, {gradient}, end.bias ? parameters_->gradient(*end.bias).data : DevicePtr<float>()});
}

ConstMatrix LinkDecoder::backward(const SparseRows& pairs, const EdgeRows& by_target,
                                  DevicePtr<const float> gradient, DeviceMatrix target_gradient) {
  const HeadShape shape = {1, width_};
  const DeviceMatrix of_sources = room(sources_.gradient, pairs.rows);
  if (out_) {
    const DevicePtr<const float> out = parameters_->value(*out_).data;
    PairScoresBackward op = {{pairs}, shape, sources_.prepared, targets_.prepared, out, gradient, of_sources,
                             0,       true};
    backend_->run(op);
    backend_->run(EpilogueBackward{{of_sources}, of_sources, parameters_->gradient(*out_).data});
    op.for_vector = false;
    backend_->run(op);
    const DeviceMatrix of_targets = room(targets_.gradient, target_gradient.rows);
    backend_->run(PairScoresBackward{by_target, shape, op.others, op.own, out, gradient, of_targets});
    pass_back(targets_, of_targets, target_gradient);
  } else {
    backend_->run(HeadAggregate{{pairs}, shape, gradient, targets_.prepared, {}, of_sources});
    backend_->run(HeadAggregate{by_target, shape, gradient, sources_.prepared, {}, target_gradient});
  }
  if (!sources_.weight) return of_sources;
  const DeviceMatrix of_vectors = room(scratch_, pairs.rows);
  pass_back(sources_, of_sources, of_vectors);
  if (diagonal_) {
    backend_->run(CopyBlock{skewed(parameters_->gradient(*sources_.weight)),
                            as_column(parameters_->gradient(*diagonal_)), width_, 1});
  }
  return of_vectors;
}

void LinkDecoder::release() { targets_.values.release(); }

}  // namespace gnntrain
