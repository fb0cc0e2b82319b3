# Run as a script: writes OUTPUT, a header that holds each .cl file of DIRECTORY as a C string.
# Strings are given as bytes because compilers limit the length of a literal.
file(GLOB files ${DIRECTORY}/*.cl)
set(text "// Generated from cl/.\n#pragma once\n\nnamespace clpix::detail::sources {\n")
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} source)
  string(HEX "#line 1 \"${name}.cl\"\n${source}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  string(APPEND text "constexpr char ${name}[] = {${bytes}0};\n")
endforeach()
file(WRITE ${OUTPUT} "${text}}\n")
