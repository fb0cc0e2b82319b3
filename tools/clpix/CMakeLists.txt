add_executable(clpix_tool
  main.cpp batch.cpp folder.cpp input_files.cpp output.cpp reading.cpp report.cpp results.cpp
  session.cpp
  add.cpp devices.cpp gray.cpp lbp.cpp locate.cpp match.cpp minmax.cpp register.cpp shifts.cpp
  channels.cpp diagnosis.cpp drawing.cpp field.cpp masks.cpp
  match_inputs.cpp match_outputs.cpp)
clpix_configure_target(clpix_tool)
set_target_properties(clpix_tool PROPERTIES OUTPUT_NAME clpix)
target_link_libraries(clpix_tool PRIVATE clpix_imageio)
if(CLPIX_WITH_CLFFT)
  target_compile_definitions(clpix_tool PRIVATE CLPIX_WITH_CLFFT)
  target_include_directories(clpix_tool SYSTEM PRIVATE ${CLPIX_CLFFT_INCLUDE_DIR})
  target_link_libraries(clpix_tool PRIVATE ${CLPIX_CLFFT_LIBRARY})
endif()
