// Takes the place of NVIDIA's PTX compiler library beside the fake driver.
#include <cstddef>
#include <string>

#include "clpix/base.h"

extern "C" {

CLPIX_API int nvPTXCompilerCreate(std::string** code, std::size_t size, const char* ptx) {
  *code = new std::string{ptx, size};
  return 0;
}

CLPIX_API int nvPTXCompilerCompile(std::string* code, int count, const char* const* options) {
  if (count < 1 || code->find("unassemblable") != std::string::npos) return 3;
  const std::string target = options[0];
  code->insert(0, "cubin for " + target.substr(target.find('=') + 1) + ":");
  return 0;
}

CLPIX_API int nvPTXCompilerGetCompiledProgramSize(std::string* code, std::size_t* size) {
  *size = code->size();
  return 0;
}

CLPIX_API int nvPTXCompilerGetCompiledProgram(std::string* code, void* cubin) {
  code->copy(static_cast<char*>(cubin), code->size());
  return 0;
}

CLPIX_API int nvPTXCompilerDestroy(std::string** code) {
  delete *code;
  return 0;
}
}
