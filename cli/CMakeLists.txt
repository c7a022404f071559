find_package(CLI11 2.1 REQUIRED)
find_package(FastFloat REQUIRED)
include(fmt)
find_package(Iconv REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# The folders, from the top down:
#   options   the command line's grammar, and the only code that sees CLI11
#   commands  one file for each command, and the opening of inputs and delivery of results that they share
#   chunks    reductions of more data than memory holds
#   output    results as text, and the progress bar
#   io        files, pipes and the .npy format
#   arrays    arrays in the CPU's memory, and their staging on a device
#   table     CSV and similar text

# It needs only fast_float, iconv and the standard library.
add_library(warpfold_table STATIC
  table/brackets.cpp table/encoding.cpp table/first_row.cpp table/layout.cpp table/number.cpp table/reader.cpp
  table/row.cpp table/sample.cpp table/text.cpp)
target_include_directories(warpfold_table PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_features(warpfold_table PUBLIC cxx_std_20)
target_link_libraries(warpfold_table PUBLIC Iconv::Iconv PRIVATE FastFloat::fast_float warpfold_flags)

# Files and text. It needs neither the library nor a device, so tests and fuzzers link it alone.
add_library(warpfold_io STATIC
  arrays/copy.cpp arrays/host_array.cpp arrays/region.cpp
  io/formats.cpp io/input_stream.cpp io/mapped_file.cpp io/npy.cpp io/npy_header.cpp io/output_file.cpp
  io/pickle.cpp io/signals.cpp io/temporary_file.cpp
  output/listing.cpp output/number_text.cpp output/print.cpp output/progress.cpp)
target_link_libraries(warpfold_io PUBLIC warpfold::headers warpfold_table warpfold_fmt PRIVATE warpfold_flags)

# Reductions of files. Tests link it too, since a process for each of their cases would start a GPU each time.
add_library(warpfold_reduce_files STATIC
  arrays/operands.cpp arrays/staging.cpp
  chunks/data_set.cpp chunks/exact_merger.cpp chunks/merger.cpp chunks/plan.cpp chunks/reduce_chunks.cpp
  chunks/tree_merger.cpp
  commands/groups.cpp commands/inputs.cpp commands/reduce.cpp commands/report.cpp commands/rounding.cpp
  commands/table_results.cpp io/offsets.cpp)
target_link_libraries(warpfold_reduce_files PUBLIC warpfold::warpfold warpfold_io PRIVATE warpfold_flags)

add_executable(warpfold_cli
  main.cpp
  commands/accuracy.cpp commands/explain.cpp commands/info.cpp commands/ladder.cpp commands/scan.cpp
  commands/select.cpp commands/stats.cpp
  options/arguments.cpp options/command_line.cpp options/ladder_commands.cpp)
target_link_libraries(warpfold_cli
  PRIVATE warpfold_reduce_files warpfold_ladder warpfold_flags CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(warpfold_cli PROPERTIES OUTPUT_NAME warpfold)
