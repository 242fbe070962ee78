set_directory_properties(PROPERTIES LABELS package)

# The expected figures are NumPy's, by the textbook's formulas.
function(add_example name expected_output)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE tilesolve::tilesolve)
  add_dependencies(tilesolve_test_programs example_${name})
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected_output}")
endfunction()

add_example(1_quick_start
  "x = \\(1, 2, 3\\), log det = 4.1589.*is \\(0.328125, -0.15625, 0.0625\\)")
add_example(2_gaussian_process "log-likelihood: 488.1552, with a jitter of 0\n.*error: 0.072838")
add_example(3_reml_step "log-likelihood: -279.7967\n.*genetic 0.697966, residual 0.709012")
