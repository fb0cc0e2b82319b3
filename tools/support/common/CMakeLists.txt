find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# Users include "common/<name>.hpp".
add_library(clpix_tool_common STATIC
  command_line.cpp console.cpp json.cpp output_file.cpp printable.cpp values.cpp)
clpix_configure_target(clpix_tool_common)
target_include_directories(clpix_tool_common PUBLIC ..)
target_compile_definitions(clpix_tool_common PRIVATE CLPIX_VERSION="${PROJECT_VERSION}")
target_link_libraries(clpix_tool_common
  PUBLIC clpix::clpix clpix_os CLI11::CLI11 nlohmann_json::nlohmann_json
  PRIVATE Threads::Threads)
