# What a sanitized build runs, under the label `sanitized`: every path once, without the long sweeps.
add_custom_target(warpfold_sanitized_tests)

# A fourth argument gives the number of random cases.
function(warpfold_sanitized_run name program filter)
  set(cases 2000)
  if(ARGC GREATER 3)
    set(cases ${ARGV3})
  endif()
  add_dependencies(warpfold_sanitized_tests ${program})
  # Tests ask for more memory than there is, and expect the command's own exit statuses.
  set(options allocator_may_return_null=1:exitcode=99)
  warpfold_test_run(sanitized.${name} ${program} "${filter}" LABELS sanitized)
  set_property(TEST sanitized.${name} PROPERTY ENVIRONMENT WARPFOLD_NUM_THREADS=4 WARPFOLD_TEST_CASES=${cases}
    ASAN_OPTIONS=${options} TSAN_OPTIONS=${options}:halt_on_error=1
    UBSAN_OPTIONS=${options}:print_stacktrace=1)
endfunction()

# These kinds of call are slow without optimisation, so they get fewer cases.
set(slow_calls "Differential.Complex*/cpu:Differential.Accumulators*/cpu:Differential.Recurrences*/cpu")
warpfold_sanitized_run(differential warpfold_hardening_tests "Differential.*/cpu:SharedWork.*/cpu-${slow_calls}")
warpfold_sanitized_run(slow_calls warpfold_hardening_tests "${slow_calls}" 150)
if(WARPFOLD_SANITIZE MATCHES thread)
  warpfold_sanitized_run(internals warpfold_cpu_tests "Pool.*:ThreadCount.*:Compaction.*")
  return()
endif()

warpfold_sanitized_run(tour warpfold_tests "Tour.*/cpu")
warpfold_sanitized_run(rules warpfold_tests "Bad*/cpu:*Offsets.*/cpu:*Interface.*/cpu:*Rules.*/cpu:*.EverySignature/cpu")
warpfold_sanitized_run(groups warpfold_group_tests "*/cpu-*Property.*:GroupShapes.*:GroupThreads.*")
warpfold_sanitized_run(rows warpfold_row_tests "RowTour.*/cpu:RowRules.*/cpu:BadRows.*/cpu:Elementwise.*/cpu")
warpfold_sanitized_run(matmul warpfold_matmul_tests "MatmulTour.*/cpu:MatmulRules.*/cpu:BadMatmul.*/cpu")
warpfold_sanitized_run(exact warpfold_exact_tests "*/cpu-ExactData.*:ExactFlat.*:ExactHeavy.*:ExactShapes.*")
if(TARGET warpfold_cli)
  # Not those that measure memory, nor the one whose failed allocation ASan remarks on.
  warpfold_sanitized_run(cli warpfold_cli_tests "-gpu_*:real_*:large_*:*bounded_memory:*may_be_too_large")
endif()
