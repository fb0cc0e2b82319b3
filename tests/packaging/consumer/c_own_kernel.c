// A C application that uses only the program cache: c_own_kernel FOLDER
#include <clpix/cache.h>
#include <stdio.h>

static cl_context first_context(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  clGetPlatformIDs(16, platforms, &count);
  for (cl_uint i = 0; i < count && i < 16; ++i) {
    cl_device_id device;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
      return clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  }
  return NULL;
}

int main(int argc, char** argv) {
  cl_context context = first_context();
  clpix_cache_options options;
  clpix_cache_options_init(&options, sizeof options);
  options.directory = argv[argc - 1];
  clpix_cache* cache = NULL;
  clpix_status status = clpix_cache_create(&options, &cache);

  const clpix_program_source source = {.text = "kernel void set(global int* x) { *x = 2; }"};
  for (int i = 0; i < 2 && status == CLPIX_SUCCESS; ++i) {
    cl_program program;
    status = clpix_cache_build(cache, context, &source, 0, NULL, &program);
    if (program) clReleaseProgram(program);
  }
  clpix_cache_statistics done;
  if (status != CLPIX_SUCCESS || clpix_cache_get_statistics(cache, &done) != CLPIX_SUCCESS) {
    fprintf(stderr, "%s\n", clpix_error_message());
    return 1;
  }
  printf("%d compiled, %d loaded\n", (int)done.compiled, (int)done.loaded);
  clpix_cache_destroy(cache);
  clReleaseContext(context);
  return 0;
}
