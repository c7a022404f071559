# A script that writes OUTPUT, which defines source_of() for each of FILES. One that the build made has an
# absolute path, and goes by its name alone.
set(text "#include \"ladder/harness/sources.hpp\"\n\n#include <stdexcept>\n\n")
string(APPEND text "std::string_view ladder::source_of(std::string_view file) {\n")
foreach(file IN LISTS FILES)
  cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}" OUTPUT_VARIABLE path)
  file(READ "${path}" source)
  if(IS_ABSOLUTE "${file}")
    cmake_path(GET file FILENAME file)
  endif()
  string(APPEND text "  if (file == \"${file}\") return R\"source(${source})source\";\n")
endforeach()
file(WRITE "${OUTPUT}" "${text}  throw std::logic_error(\"a rung's file is not embedded\");\n}\n")
