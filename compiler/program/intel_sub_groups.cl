// cl_intel_subgroups with its char, short and long forms, which Clang's tables of built-ins lack.
#ifdef cl_intel_subgroups

#define __overload __attribute__((overloadable, convergent))

#define __shuffles(T) \
  T __overload intel_sub_group_shuffle(T, uint); \
  T __overload intel_sub_group_shuffle_xor(T, uint); \
  T __overload intel_sub_group_shuffle_down(T, T, uint); \
  T __overload intel_sub_group_shuffle_up(T, T, uint);
#define __vector_shuffles(T) \
  __shuffles(T) __shuffles(T##2) __shuffles(T##3) __shuffles(T##4) __shuffles(T##8) __shuffles(T##16)

__vector_shuffles(char) __vector_shuffles(uchar)
__vector_shuffles(short) __vector_shuffles(ushort)
__vector_shuffles(int) __vector_shuffles(uint)
__vector_shuffles(float)
__shuffles(long) __shuffles(ulong)
#ifdef cl_khr_fp64
__shuffles(double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__vector_shuffles(half)  // The extension has only the scalar, but CLBlast shuffles vectors.
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

#ifdef __opencl_c_read_write_images
#define __read_write_blocks(T, suffix) \
  T __overload intel_sub_group_block_read##suffix(read_write image2d_t, int2); \
  void __overload intel_sub_group_block_write##suffix(read_write image2d_t, int2, T);
#else
#define __read_write_blocks(T, suffix)
#endif
#ifdef __IMAGE_SUPPORT__
#define __image_blocks(T, suffix) \
  T __overload intel_sub_group_block_read##suffix(read_only image2d_t, int2); \
  void __overload intel_sub_group_block_write##suffix(write_only image2d_t, int2, T); \
  __read_write_blocks(T, suffix)
#else
#define __image_blocks(T, suffix)
#endif
#define __one_block(T, suffix, n) \
  T##n __overload intel_sub_group_block_read##suffix##n(const global T*); \
  void __overload intel_sub_group_block_write##suffix##n(global T*, T##n); \
  __image_blocks(T##n, suffix##n)
#define __blocks(T, suffix) \
  __one_block(T, suffix, ) __one_block(T, suffix, 2) __one_block(T, suffix, 4) __one_block(T, suffix, 8)

__blocks(uint, ) __blocks(uint, _ui) __blocks(ulong, _ul)
__blocks(ushort, _us) __one_block(ushort, _us, 16)
__blocks(uchar, _uc) __one_block(uchar, _uc, 16)

// cl_khr_subgroup_extended_types has the same functions.
#define intel_sub_group_broadcast sub_group_broadcast
#define intel_sub_group_reduce_add sub_group_reduce_add
#define intel_sub_group_reduce_min sub_group_reduce_min
#define intel_sub_group_reduce_max sub_group_reduce_max
#define intel_sub_group_scan_exclusive_add sub_group_scan_exclusive_add
#define intel_sub_group_scan_exclusive_min sub_group_scan_exclusive_min
#define intel_sub_group_scan_exclusive_max sub_group_scan_exclusive_max
#define intel_sub_group_scan_inclusive_add sub_group_scan_inclusive_add
#define intel_sub_group_scan_inclusive_min sub_group_scan_inclusive_min
#define intel_sub_group_scan_inclusive_max sub_group_scan_inclusive_max

#undef __overload
#undef __shuffles
#undef __vector_shuffles
#undef __read_write_blocks
#undef __image_blocks
#undef __one_block
#undef __blocks
#endif
