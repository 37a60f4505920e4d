"""Prints, for meson.build, where pyarrow has Arrow's headers, libraries, licence and notice."""

from importlib.metadata import distribution

pyarrow = distribution("pyarrow")
print(pyarrow.locate_file("pyarrow/include"))
for pattern in ("libarrow.so.*", "libparquet.so.*", "LICENSE.txt", "NOTICE.txt"):
    (path,) = (file for file in pyarrow.files or [] if file.match(pattern))
    print(path.locate())
