#include "task/batch_maker.h"

#include "sample/pack.h"

namespace gnntrain {

void BatchMaker::make(std::uint64_t step, Batch& batch, ProducerClocks& clocks) {
  read(step);
  const Sampling& sampling = sampler_.sampling();
  const Neighborhood* neighborhood = nullptr;
  {
    const StageClock::Work work(clocks.sample);
    if (!sample_on_device(step, batch)) {
      neighborhood = &sample(step);
      pack_structure(*sampling.graph, sampling.plan, *neighborhood, batch);
    }
  }
  const StageClock::Work work(clocks.gather);
  add_examples(batch);
  batch.other_examples = other_examples_;
  if (neighborhood != nullptr) gatherer_->gather(sampling.plan, *neighborhood, batch, scratch_);
}

}  // namespace gnntrain
