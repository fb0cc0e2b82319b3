# Run as a script: writes OUTPUT, a header that holds each file under DIRECTORY as a C string.
# Strings are given as bytes because compilers limit the length of a literal.
file(GLOB_RECURSE paths RELATIVE ${DIRECTORY} ${DIRECTORY}/*.cl ${DIRECTORY}/*.h)
set(text "// Generated from cl/.\n#pragma once\n\nnamespace clpix::detail {\n")
set(table "")
foreach(path IN LISTS paths)
  string(MAKE_C_IDENTIFIER ${path} name)
  file(READ ${DIRECTORY}/${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  string(APPEND text "constexpr char ${name}[] = {${bytes}0};\n")
  string(APPEND table "{\"${path}\", ${name}},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}struct KernelFile { const char *path, *text; };
constexpr KernelFile kernel_files[] = {\n${table}};\n}\n")
