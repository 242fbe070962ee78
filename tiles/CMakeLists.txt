# One target a layer, linked to just the layers that it may use.

add_library(tilesolve_core STATIC
  core/block.cpp core/call.cpp core/executor.cpp core/flow.cpp core/kernel.cpp)

add_library(tilesolve_algorithms STATIC
  algorithms/block_reflector.cpp algorithms/entrywise.cpp algorithms/factor_of_inverse.cpp
  algorithms/gemm.cpp algorithms/geqrf.cpp algorithms/getrf.cpp algorithms/getri.cpp
  algorithms/hemm.cpp algorithms/herk.cpp algorithms/laswp.cpp algorithms/lauum.cpp
  algorithms/potrf.cpp algorithms/potri.cpp algorithms/potrs.cpp algorithms/reductions.cpp
  algorithms/trmm.cpp algorithms/trsm.cpp algorithms/trtri.cpp algorithms/unmqr.cpp)
target_link_libraries(tilesolve_algorithms PUBLIC tilesolve_core)

add_library(tilesolve_rewrite STATIC
  rewrite/by_residues.cpp rewrite/gather_panels.cpp rewrite/product_group.cpp rewrite/rewrite.cpp)
target_link_libraries(tilesolve_rewrite PUBLIC tilesolve_core)

add_library(tilesolve_placement STATIC
  placement/allocator.cpp placement/copier.cpp placement/memory.cpp
  placement/order.cpp placement/placement.cpp placement/replicator.cpp placement/slot_pool.cpp
  placement/split.cpp placement/storage.cpp placement/submitter.cpp placement/tile_uses.cpp)
target_link_libraries(tilesolve_placement PUBLIC tilesolve_rewrite)

add_subdirectory(executors)

add_library(tilesolve_runtime OBJECT
  runtime/aliases.cpp runtime/block_cyclic.cpp runtime/cluster_placer.cpp runtime/configuration.cpp
  runtime/context.cpp runtime/engine.cpp runtime/kept_memory.cpp
  runtime/local_placer.cpp runtime/matrix.cpp runtime/rank_access.cpp
  runtime/residue_guard.cpp runtime/start_engine.cpp runtime/tile_size.cpp runtime/trace.cpp)
target_compile_definitions(tilesolve_runtime PRIVATE TILESOLVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilesolve_runtime PUBLIC tilesolve_placement tilesolve_executors fmt::fmt)

add_library(tilesolve_routines OBJECT
  routines/blas.cpp routines/entrywise.cpp routines/lapack.cpp routines/norms.cpp
  routines/operands.cpp routines/reductions.cpp routines/run_routine.cpp routines/scratch.cpp
  routines/workspace.cpp)
target_link_libraries(tilesolve_routines PUBLIC tilesolve_algorithms tilesolve_runtime)

add_library(tilesolve_solvers OBJECT
  solvers/automatic_jitter.cpp solvers/cholesky.cpp solvers/dependence.cpp solvers/extend.cpp solvers/full_rank.cpp
  solvers/host_vector.cpp solvers/jitter.cpp solvers/lu.cpp solvers/lu_sensitivity.cpp solvers/mixed_solve.cpp
  solvers/norm_estimate.cpp solvers/pivots.cpp solvers/qr.cpp solvers/scaled_system.cpp)
target_link_libraries(tilesolve_solvers PUBLIC tilesolve_routines)

add_library(tilesolve_batches OBJECT
  batches/batch.cpp batches/direct.cpp batches/one_by_one.cpp batches/outcome.cpp batches/posed.cpp)
target_link_libraries(tilesolve_batches PUBLIC tilesolve_solvers)

add_library(tilesolve_checks OBJECT
  checks/checks.cpp checks/general_checks.cpp checks/residuals.cpp checks/test_matrix.cpp)
target_link_libraries(tilesolve_checks PUBLIC tilesolve_solvers)

add_subdirectory(io)

# These define the public functions, so their objects go in whole.
set(public_layers tilesolve_runtime tilesolve_routines tilesolve_solvers tilesolve_batches
  tilesolve_checks tilesolve_io)

add_library(tilesolve SHARED)
add_library(tilesolve::tilesolve ALIAS tilesolve)
target_link_libraries(tilesolve PRIVATE ${public_layers})
target_include_directories(tilesolve PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(tilesolve PUBLIC cxx_std_20)

# The same code with its insides in reach, for the tests and the simulator.
add_library(tilesolve_internal STATIC)
target_link_libraries(tilesolve_internal PUBLIC ${public_layers})

# These two exist in every build, and are empty where it has no such module.
add_custom_target(tilesolve_gpu_module)
add_custom_target(tilesolve_cluster_module)
if(TILESOLVE_HAVE_CUDA)
  add_dependencies(tilesolve_gpu_module tilesolve_cuda)
endif()
if(TILESOLVE_HAVE_STARPU)
  add_dependencies(tilesolve_cluster_module tilesolve_starpu)
endif()
if(NOT TILESOLVE_MODULES_APART)
  add_dependencies(tilesolve tilesolve_gpu_module tilesolve_cluster_module)
  add_dependencies(tilesolve_internal tilesolve_gpu_module)
endif()
