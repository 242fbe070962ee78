target_sources(tilesolve_tests PRIVATE files_test.cpp)
