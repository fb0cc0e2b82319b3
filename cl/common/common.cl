// What every program starts with. The host defines:
//   GPU_SHAPES  1: many small work-items, in groups that share local memory.
//               0: one work-item to a group, with long runs of wide vectors.
//   GROUP       the work-items in a group of the plain kernels.
//   LANES       the width of the vector types below: 1, 4, 8 or 16. A true comparison gives 1 in a
//               scalar and -1 in a vector, so code for both uses comparisons only before `?`.
//   SAMPLE_U8, SAMPLE_U16, SAMPLE_S16, SAMPLE_F32 or SAMPLE_U32, in programs that read images.
//   MUST_INLINE, for a driver that gets calls with struct arguments wrong.

#pragma OPENCL FP_CONTRACT OFF  // Fusing would make results differ between devices.

#define KERNEL(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void

// Mesa runs clang without its optimiser and inlines every call later. What clang inlines for it
// leaves each struct argument and result in scratch memory, which is video memory.
#if (defined(__SPIR64__) || defined(__SPIRV64__)) && !defined(__OPTIMIZE__)
#define ON_MESA
#endif
#if defined(ON_MESA) && !defined(MUST_INLINE)
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

// For a long function that CPU shapes call outside their tightest loops. PoCL compiles three copies
// of a kernel with all that is inlined in it. The function must not ask for a work-item's place.
#if GPU_SHAPES || defined(MUST_INLINE)
#define ONE_COPY INLINE
#else
#define ONE_COPY static __attribute__((noinline))
#endif

// For loops over private arrays: a GPU has to keep those in registers, and a CPU compiles sooner.
#if GPU_SHAPES
#define UNROLL_ON_GPU _Pragma("unroll")
#else
#define UNROLL_ON_GPU _Pragma("unroll 1")
#endif

// Holds a value of whole words, which all work-items share, in vector registers. AMD cards have too
// few scalar ones for a kernel with many such values, and clang would spill those. Nothing that
// depends on the value moves out of a loop that does this.
#ifdef __AMDGCN__
#define IN_VECTOR_REGISTERS(value) hold_in_vector_registers((int*)&(value), sizeof(value) / 4)
INLINE void hold_in_vector_registers(int* words, int count) {
#pragma unroll
  for (int i = 0; i < count; ++i) __asm__ volatile("" : "+v"(words[i]));
}
#else
#define IN_VECTOR_REGISTERS(value)
#endif

// Starts to bring an address into a CPU's cache. OpenCL's own prefetch() does nothing on PoCL.
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address))
#else
#define PREFETCH(address)
#endif

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#if LANES == 1
#define VECTOR(type) type
#else
#define VECTOR(type) JOIN(type, LANES)
#endif

// The vector at an address of any alignment, for CPU shapes.
#define LOOSE_IN(space, type, address) \
  ((space struct __attribute__((packed)) { type all; }*)(address))->all
#define LOOSE(type, address) LOOSE_IN(global, type, address)

typedef VECTOR(uchar) ucharv;
typedef VECTOR(int) intv;
typedef VECTOR(uint) uintv;
typedef VECTOR(long) longv;
typedef VECTOR(ulong) ulongv;
typedef VECTOR(float) floatv;
#define to_ucharv VECTOR(convert_uchar)
#if LANES == 1
// NVIDIA's convert functions hide from its optimiser that a long came from an int, and it then
// multiplies all 64 bits.
#define to_intv(x) ((int)(x))
#define to_uintv(x) ((uint)(x))
#define to_longv(x) ((long)(x))
#define to_ulongv(x) ((ulong)(x))
#else
#define to_intv VECTOR(convert_int)
#define to_uintv VECTOR(convert_uint)
#define to_longv VECTOR(convert_long)
#define to_ulongv VECTOR(convert_ulong)
#endif
#define to_floatv VECTOR(convert_float)
#define as_intv VECTOR(as_int)
#define as_uintv VECTOR(as_uint)
#define as_longv VECTOR(as_long)
#define as_ulongv VECTOR(as_ulong)
#define as_floatv VECTOR(as_float)

// The first LANES components of a vector of 16.
#if LANES == 16
#define FIRST_LANES(v) (v)
#elif LANES == 8
#define FIRST_LANES(v) (v).lo
#elif LANES == 4
#define FIRST_LANES(v) (v).s0123
#else
#define FIRST_LANES(v) (v).s0
#endif
#define LANE_INDEX FIRST_LANES((int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

// Component i of a variable that is a vector of `type`, to read or to assign. Subscripts are
// clang's extension. Mesa needs them: it keeps a vector in scratch memory if a cast or a union
// opens it.
#ifdef __clang__
#define COMPONENT(type, vector, i) (vector)[i]
#else
#define COMPONENT(type, vector, i) ((type*)&(vector))[i]
#endif
// Lane i of a VECTOR(type), which may be a scalar.
#if LANES == 1
#define LANE(type, vector, i) (vector)
#else
#define LANE COMPONENT
#endif

#if defined(SAMPLE_U8)
#define SAMPLE uchar
#elif defined(SAMPLE_U16)
#define SAMPLE ushort
#elif defined(SAMPLE_S16)
#define SAMPLE short
#elif defined(SAMPLE_F32)
#define SAMPLE float
#else
#define SAMPLE uint
#endif
typedef SAMPLE sample;
#ifdef SAMPLE_F32
typedef int raw;  // A sample as an integer: a float's bits.
#else
typedef sample raw;
#endif

// An image is three kernel arguments, all in bytes. A pitch of 0 marks one that was not given.
#define IMAGE(name) global uchar *name, ulong name##_offset, ulong name##_pitch
#define ROW(type, name, y) ((global type*)(name + name##_offset + (ulong)(y)*name##_pitch))

// The same as one value, to hand to functions.
typedef struct {
  global uchar* start;
  ulong pitch;
} View;
#define VIEW(name) make_view(name + name##_offset, name##_pitch)

INLINE View make_view(global uchar* start, ulong pitch) {
  View view = {start, pitch};
  return view;
}

INLINE global sample* row_of(View view, int y) {
  return (global sample*)(view.start + (ulong)y * view.pitch);
}
