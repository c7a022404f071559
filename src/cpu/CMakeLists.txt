include(highway)
find_package(Threads REQUIRED)

warpfold_part(warpfold_cpu
  runtime/default_threads.cpp runtime/scratch.cpp runtime/targets.cpp runtime/threads.cpp
  copy/blocks.cpp copy/gather.cpp copy/reader.cpp copy/scatter.cpp copy/subarrays.cpp
  reduce/axes.cpp reduce/chunks.cpp reduce/reduce.cpp reduce/segments.cpp reduce/skewed.cpp reduce/tiling.cpp
  reduce/writer.cpp
  groups/count.cpp groups/groups.cpp groups/labels.cpp groups/payload.cpp groups/sort.cpp
  scan/complex.cpp scan/recurrence.cpp
  rows/rows.cpp rows/tiles.cpp
  scan/kernels.cpp scan/restarts.cpp scan/scan.cpp scan/select.cpp scan/tiling.cpp scan/true_places.cpp
  elementwise/elementwise.cpp
  matmul/matmul.cpp
  exact/cells.cpp exact/exact.cpp)
target_link_libraries(warpfold_cpu PRIVATE Threads::Threads)
# Compiled as one unit, since the headers are most of each file's cost.
set_target_properties(warpfold_cpu PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The pool's threads never end, so their code must outlast a dlclose.
  target_link_options(warpfold_cpu INTERFACE "LINKER:-z,nodelete")
endif()

# These let both sides of a branch be computed. As a later library's options they follow -fno-fast-math.
add_library(warpfold_speculation_flags INTERFACE)
target_compile_options(warpfold_speculation_flags INTERFACE -fno-math-errno -fno-trapping-math)

# Compiles some files of simd/, as one unit, for one instruction set. Further arguments are the definitions that choose
# Highway's target.
function(warpfold_cpu_kernels part files id label)
  warpfold_part(${part} ${files})
  target_compile_definitions(${part} PRIVATE WARPFOLD_TARGET=${id} WARPFOLD_TARGET_NAME="${label}")
  if(ARGN)
    target_compile_definitions(${part} PRIVATE HWY_COMPILE_ONLY_STATIC ${ARGN})
    target_link_libraries(${part} PRIVATE hwy::hwy)
  endif()
  # None of these changes a result. They make every lane loop vector code: GCC's partial redundancy elimination
  # leaves branches that its vectoriser cannot take, and -O3 would only compile slower.
  target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:-O2>
    "$<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=unlimited;-fno-tree-pre;-fno-code-hoisting;-fno-tree-slp-vectorize;-funswitch-loops>"
    "$<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>")
  target_link_libraries(${part} PRIVATE warpfold_speculation_flags)
  set_target_properties(${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_sources(warpfold_cpu INTERFACE $<TARGET_OBJECTS:${part}>)
endfunction()

function(warpfold_cpu_target id)
  warpfold_cpu_kernels(warpfold_cpu_${id}_exact simd/exact/exact.cpp ${ARGV})
  set(files simd/elementwise/elementwise.cpp simd/matmul/matmul.cpp simd/rows/rows.cpp)
  warpfold_cpu_kernels(warpfold_cpu_${id}_rows "${files}" ${ARGV})
  set(files simd/associative/associative.cpp simd/copy/conversions.cpp simd/copy/moves.cpp simd/tree/reductions.cpp
    simd/scan/recurrence.cpp simd/scan/scans.cpp)
  warpfold_cpu_kernels(warpfold_cpu_${id} "${files}" ${ARGV})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC's `flatten` stops at a function that is itself forced inline, as the operations on rows are. A lambda that
    # stayed a call would be scalar, with FMA in software.
    target_compile_options(warpfold_cpu_${id}_rows PRIVATE -finline-limit=3000)
    # These passes are slow to compile, and only the exact kernels run faster for them.
    target_compile_options(warpfold_cpu_${id} PRIVATE -fno-crossjumping -fno-gcse -fno-ipa-cp -fno-ipa-icf
      -fno-ipa-modref -fno-ipa-sra -fno-optimize-strlen -fno-partial-inlining -fno-rerun-cse-after-loop
      -fno-store-merging -fno-tree-bit-ccp -fno-tree-tail-merge -fno-tree-vrp)
  endif()
endfunction()

warpfold_cpu_target(portable "portable")
if(WARPFOLD_HIGHWAY_FAMILY STREQUAL "X86")
  warpfold_cpu_target(avx2 "AVX2" HWY_BASELINE_TARGETS=HWY_AVX2)
  warpfold_cpu_target(avx512 "AVX-512" HWY_BASELINE_TARGETS=HWY_AVX3)
elseif(WARPFOLD_HIGHWAY_FAMILY STREQUAL "ARM")
  # This leaves Highway's own baseline, which is the NEON that the compiler's flags allow. The kernels need
  # vectors of a known size, which SVE's are not.
  warpfold_cpu_target(neon "NEON" "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()
if(WARPFOLD_HIGHWAY_FAMILY)
  target_compile_definitions(warpfold_cpu PRIVATE WARPFOLD_${WARPFOLD_HIGHWAY_FAMILY}_TARGETS)
  target_link_libraries(warpfold_cpu PRIVATE hwy::hwy)
endif()
