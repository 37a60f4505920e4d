units += {'gather': [
  'batch_feed.cpp',
  'device_sampler.cpp',
  'edge_gatherer.cpp',
  'edge_messages.cpp',
  'edge_shards.cpp',
  'feature_gatherer.cpp',
  'feature_store.cpp',
  'full_neighborhood.cpp',
]}
