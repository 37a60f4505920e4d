#include <doctest/doctest.h>

#include <fstream>

#include "base/pch/precompiled.h"
