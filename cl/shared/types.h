// The files of this folder are compiled twice: as OpenCL C in the kernels, and as C++ on the host,
// where their names are in clpix::detail. So each struct and enum that both use is written once.
//
// Structs hold only 32-bit members, or structs of those, so that both compilers lay them out alike.
#pragma once

#ifdef __cplusplus
#define SHARED_BEGIN namespace clpix::detail {
#define SHARED_END }
#define SHARED_FUNCTION constexpr
SHARED_BEGIN
typedef unsigned int uint;
SHARED_END
#else
#define SHARED_BEGIN
#define SHARED_END
#define SHARED_FUNCTION static inline
#endif
