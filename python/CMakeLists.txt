# The compiled half of the Python package. pip builds it, by the settings in pyproject.toml.
find_package(Python 3.10 REQUIRED
  COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN clpix
  src/calls.cpp src/dlpack.cpp src/locating.cpp src/matching.cpp src/module.cpp
  src/operations.cpp src/views.cpp)
clpix_configure_target(_core)
target_link_libraries(_core PRIVATE clpix::clpix)
if(UNIX AND NOT APPLE)
  target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
install(TARGETS _core DESTINATION clpix)
