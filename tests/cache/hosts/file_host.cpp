// Builds the file that the first argument names, with the second as its options.
#include <fstream>
#include <iostream>
#include <sstream>

#include "../opencl.hpp"

int main(int, char** argv) try {
  using namespace clpix;
  std::ostringstream file;
  file << std::ifstream{argv[1]}.rdbuf();
  const std::string source = file.str();
  const char* text = source.c_str();
  const test::OwnedContext context = test::make_context({test::test_devices().at(0)});
  const test::OwnedProgram program{
      clCreateProgramWithSource(context.get(), 1, &text, nullptr, nullptr), clReleaseProgram};
  check(clBuildProgram(program.get(), 0, nullptr, argv[2], nullptr, nullptr), "building");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
