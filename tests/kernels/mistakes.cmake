# Run with -DNVCC=, -DINCLUDE=, -DOUTPUT= and -DSOURCE=. See mistakes.cu.

# Sets `first` to the first error or warning, or to nothing. nvcc 12.0 may spread one over two lines.
function(compile)
  execute_process(COMMAND "${NVCC}" -arch=sm_75 "-I${INCLUDE}" -c "${SOURCE}" -o "${OUTPUT}" ${ARGN}
    OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE status)
  string(REGEX MATCH "(error|warning)[^\n]*\n?[^\n]*" first "${log}")
  if(NOT first AND NOT status EQUAL 0)
    set(first "the status ${status}: ${log}")
  endif()
  set(first "${first}" PARENT_SCOPE)
endfunction()

function(expect text)
  compile(${ARGN})
  string(FIND "${first}" "${text}" place)
  if(place EQUAL -1)
    message(SEND_ERROR "With ${ARGN}, nvcc should begin with \"${text}\", and began with \"${first}\"")
  endif()
endfunction()

compile(-std=c++20)
if(first)
  message(FATAL_ERROR "Without a mistake, nvcc gave ${first}")
endif()
expect("pass -std=c++20" -std=c++17)

file(STRINGS "${SOURCE}" mistakes REGEX "^#.*// says: ")
if(NOT mistakes)
  message(FATAL_ERROR "${SOURCE} names no mistakes")
endif()
foreach(line IN LISTS mistakes)
  string(REGEX MATCH "([A-Z_]+)\\)? +// says: (.*)" parts "${line}")
  expect("${CMAKE_MATCH_2}" -std=c++20 -D${CMAKE_MATCH_1})
endforeach()
