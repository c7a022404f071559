find_package(CLI11 2.1 REQUIRED)
find_package(FastFloat REQUIRED)
include(fmt)
find_package(Iconv REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# Files and text. It needs neither the library nor a device, so tests and fuzzers link it alone.
add_library(warpfold_io STATIC
  io/box.cpp io/copy.cpp io/formats.cpp io/host_array.cpp io/input_stream.cpp io/listing.cpp io/mapped_file.cpp io/npy.cpp
  io/npy_header.cpp io/number_text.cpp io/output_file.cpp io/print.cpp io/progress.cpp io/signals.cpp io/spool.cpp)
target_include_directories(warpfold_io PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(warpfold_io PUBLIC warpfold::headers warpfold_table warpfold_fmt PRIVATE warpfold_flags)

# CSV and its kin. It needs only fast_float, iconv and the standard library.
add_library(warpfold_table STATIC
  table/encoding.cpp table/first_row.cpp table/layout.cpp table/number.cpp table/reader.cpp table/row.cpp
  table/sample.cpp table/text.cpp)
target_include_directories(warpfold_table PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_features(warpfold_table PUBLIC cxx_std_20)
target_link_libraries(warpfold_table PUBLIC Iconv::Iconv PRIVATE FastFloat::fast_float warpfold_flags)

# Reductions of files. Tests link it too, since a process for each of their cases would start a GPU each time.
add_library(warpfold_reduce_files STATIC
  chunks/data_set.cpp chunks/exact_merger.cpp chunks/merger.cpp chunks/plan.cpp chunks/reduce_chunks.cpp
  chunks/tree_merger.cpp groups.cpp inputs.cpp offsets.cpp operands.cpp reduce.cpp report.cpp staging.cpp
  table_results.cpp)
target_link_libraries(warpfold_reduce_files PUBLIC warpfold::warpfold warpfold_io PRIVATE warpfold_flags)

add_executable(warpfold_cli
  arguments.cpp command_line.cpp info.cpp main.cpp scan.cpp select.cpp stats.cpp)
target_link_libraries(warpfold_cli
  PRIVATE warpfold_reduce_files warpfold_flags CLI11::CLI11 nlohmann_json::nlohmann_json)
target_sources(warpfold_cli PRIVATE accuracy.cpp explain.cpp ladder.cpp ladder_commands.cpp)
target_link_libraries(warpfold_cli PRIVATE warpfold_ladder)
set_target_properties(warpfold_cli PROPERTIES OUTPUT_NAME warpfold)
