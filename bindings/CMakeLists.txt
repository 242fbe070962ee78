if(TILESOLVE_PYTHON)
  add_subdirectory(python)
endif()
