units += {'gather': [
  'batch_feed.cpp',
  'device_sampler.cpp',
  'edge_gatherer.cpp',
  'feature_gatherer.cpp',
  'feature_store.cpp',
  'full_neighborhood.cpp',
]}
