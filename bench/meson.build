foreach name : ['sampler', 'inference', 'gemm', 'clocks', 'traffic']
  executable(name, name + '.cpp', dependencies: core, build_by_default: false)
endforeach
