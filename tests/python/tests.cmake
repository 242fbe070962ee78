set(pytest ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
  ${tilesolve_python_executable} -m pytest -q -p no:cacheprovider)
add_test(NAME python.package WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${pytest} --ignore tests/python/test_install.py)
add_test(NAME python.install WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${pytest} tests/python/test_install.py)
set_tests_properties(python.package python.install PROPERTIES LABELS python)
add_dependencies(tilesolve_test_programs tilesolve_python)
