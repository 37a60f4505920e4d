# How a wheel differs from an ordinary install.

python = import('python').find_installation()
python.install_sources(
  'gnntrain/__init__.py',
  'gnntrain/_commands.py',
  'gnntrain/_config.py',
  'gnntrain/_errors.py',
  'gnntrain/_frames.py',
  'gnntrain/_ids.py',
  'gnntrain/_program.py',
  'gnntrain/_table_files.py',
  'gnntrain/py.typed',
  subdir: 'gnntrain',
)

# pip unpacks a wheel's data folder into the environment's root. There the program in bin/ finds its modules and
# libraries whatever the version of Python, so no Python needs to start it.
root = get_option('datadir')
module_folder = root / 'libexec/gnntrain'
data_folder = root / 'share'
man_folder = root / 'share/man'

# Where pip puts NVIDIA's wheel of cuBLAS, as seen from the CUDA module.
foreach minor : range(10, 21)
  foreach packages : ['site-packages', 'dist-packages']
    cublas_folders += f'$ORIGIN/../../lib/python3.@minor@/@packages@/nvidia/cu13/lib'
  endforeach
endforeach

# Arrow's libraries come from the pyarrow that pip installs for the build, and go beside the module that needs them.
arrow_files = run_command(python, 'arrow_files.py', check: true).stdout().strip().split('\n')
wheel_parquet = declare_dependency(
  compile_args: '-isystem' + arrow_files[0],
  # By name, since a full path would leave pip's temporary folder in the module's search path.
  link_args: ['-L' + fs.parent(arrow_files[1]), '-l:' + fs.name(arrow_files[1]), '-l:' + fs.name(arrow_files[2])],
)
install_data(arrow_files[1], arrow_files[2], install_dir: module_folder)
install_data(arrow_files[3], arrow_files[4], install_dir: data_folder / 'doc/gnntrain/licenses/apache-arrow')

# auditwheel expects every system to have Expat, and slim images do not. Debian 12's Expat and libarchive also
# call one function that is newer than Ubuntu 22.04's C library. Both are therefore linked in, with that function.
if get_option('portable')
  program_libraries += declare_dependency(sources: files('arc4random.cpp'))
  foreach name : ['archive', 'expat']
    program_libraries += cpp.find_library(name, static: true)
  endforeach
  foreach name : ['bz2', 'lz4', 'lzma', 'nettle']
    program_libraries += cpp.find_library(name)
  endforeach
endif
