# The values of model.type. NAME.cpp defines the LayerType NAME_layer.
layer_names = [
  'sage',
  'gcn',
  'gat',
  'gatv2',
  'gin',
  'rgcn',
  'mlp',
  'lightgcn',
]

layer_choices = []
layer_types = []
layer_files = ['layer.cpp', 'typed.cpp']
foreach name : layer_names
  layer_files += name + '.cpp'
  layer_choices += '{"@0@", ModelType::@0@}'.format(name)
  layer_types += name + '_layer'
endforeach
units += {'nn/layers': layer_files}

configure_file(
  input: 'table.h.in',
  output: 'table.h',
  configuration: {
    'NAMES': ', '.join(layer_names),
    'CHOICES': ', '.join(layer_choices),
    'TYPES': ', '.join(layer_types),
    'ADDRESSES': '&' + ', &'.join(layer_types),
  },
)
