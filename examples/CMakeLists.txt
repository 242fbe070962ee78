add_executable(quick_start quick_start.cpp)
target_link_libraries(quick_start PRIVATE tilesolve::tilesolve)

add_test(NAME example.quick_start COMMAND quick_start)
set_tests_properties(example.quick_start PROPERTIES PASS_REGULAR_EXPRESSION
  "x = \\(1, 2, 3\\), log det = 4.1589.*is \\(0.328125, -0.15625, 0.0625\\)")
