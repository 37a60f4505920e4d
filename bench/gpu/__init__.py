"""The parts of bench/gpu.sh, and what they share. It needs only the standard library."""
