add_library(tilesolve_residues STATIC host.cpp moduli.cpp operands.cpp)
