foreach name : ['sampler', 'inference', 'clocks', 'traffic']
  executable(name, name + '.cpp', dependencies: core, build_by_default: false)
endforeach

openblas = dependency('openblas', include_type: 'system', required: false)
if openblas.found()
  executable('gemm', 'gemm.cpp', dependencies: [core, openblas], build_by_default: false)
endif
