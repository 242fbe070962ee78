# One target a layer, linked to just the layers that it may use.

add_library(tilesolve_core STATIC core/call.cpp core/executor.cpp core/flow.cpp)

add_library(tilesolve_algorithms STATIC
  algorithms/block_reflector.cpp algorithms/entrywise.cpp algorithms/factor_of_inverse.cpp
  algorithms/gemm.cpp algorithms/geqrf.cpp algorithms/getrf.cpp algorithms/getri.cpp
  algorithms/hemm.cpp algorithms/herk.cpp algorithms/laswp.cpp algorithms/lauum.cpp
  algorithms/potrf.cpp algorithms/potri.cpp algorithms/potrs.cpp algorithms/reductions.cpp
  algorithms/trmm.cpp algorithms/trsm.cpp algorithms/trtri.cpp algorithms/unmqr.cpp)
target_link_libraries(tilesolve_algorithms PUBLIC tilesolve_core)

add_library(tilesolve_placement STATIC
  placement/allocator.cpp placement/copier.cpp placement/gatherer.cpp placement/memory.cpp
  placement/order.cpp placement/placement.cpp placement/replicator.cpp placement/slot_pool.cpp
  placement/split.cpp placement/storage.cpp placement/submitter.cpp placement/tile_uses.cpp)
target_link_libraries(tilesolve_placement PUBLIC tilesolve_core)

add_subdirectory(executors)

add_library(tilesolve_api OBJECT
  api/aliases.cpp api/blas.cpp api/block_cyclic.cpp api/checks.cpp api/cholesky.cpp
  api/cluster_placer.cpp api/context.cpp api/engine.cpp api/entrywise.cpp api/general_checks.cpp
  api/jitter.cpp api/lapack.cpp api/local_placer.cpp api/lu.cpp api/matrix.cpp api/mixed_solve.cpp
  api/norm_estimate.cpp api/norms.cpp api/operands.cpp api/pivots.cpp api/qr.cpp api/rank.cpp
  api/rank_access.cpp api/residuals.cpp api/run_together.cpp api/scaled_system.cpp api/scratch.cpp
  api/start_engine.cpp api/test_matrix.cpp api/tile_size.cpp api/trace.cpp api/workspace.cpp)
target_compile_definitions(tilesolve_api PRIVATE TILESOLVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilesolve_api
  PUBLIC tilesolve_algorithms tilesolve_placement tilesolve_executors fmt::fmt)

add_subdirectory(io)

add_library(tilesolve SHARED)
add_library(tilesolve::tilesolve ALIAS tilesolve)
target_link_libraries(tilesolve PRIVATE tilesolve_api tilesolve_io)
target_include_directories(tilesolve PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(tilesolve PUBLIC cxx_std_20)

# The same code with its insides in reach, for the tests and the simulator.
add_library(tilesolve_internal STATIC)
target_link_libraries(tilesolve_internal PUBLIC tilesolve_api tilesolve_io)

if(TILESOLVE_HAVE_CUDA)
  add_dependencies(tilesolve tilesolve_cuda)
  add_dependencies(tilesolve_internal tilesolve_cuda)
endif()
if(TILESOLVE_HAVE_STARPU)
  add_dependencies(tilesolve tilesolve_starpu)
endif()
