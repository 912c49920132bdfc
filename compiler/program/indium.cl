// The part of OpenCL C that Clang's header and its tables of built-ins lack. Macros cost nothing
// until they are used.

#define CL_VERSION_3_1 310

// Clang's has the same bits, but is not a constant expression.
#undef NAN
#define NAN __builtin_nanf("0x3fffff")

#ifndef CLK_UNORM_INT_101010_2
#define CLK_UNORM_INT_101010_2 0x10E0
#endif

// Not every translator knows the packed forms.
#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed
#define __unpack_u(word) as_uchar4((uint)(word))
#define __unpack_s(word) as_char4((uint)(word))
#define dot_4x8packed_uu_uint(a, b) dot(__unpack_u(a), __unpack_u(b))
#define dot_4x8packed_ss_int(a, b) dot(__unpack_s(a), __unpack_s(b))
#define dot_4x8packed_us_int(a, b) dot(__unpack_u(a), __unpack_s(b))
#define dot_4x8packed_su_int(a, b) dot(__unpack_s(a), __unpack_u(b))
#define dot_acc_sat_4x8packed_uu_uint(a, b, sum) dot_acc_sat(__unpack_u(a), __unpack_u(b), sum)
#define dot_acc_sat_4x8packed_ss_int(a, b, sum) dot_acc_sat(__unpack_s(a), __unpack_s(b), sum)
#define dot_acc_sat_4x8packed_us_int(a, b, sum) dot_acc_sat(__unpack_u(a), __unpack_s(b), sum)
#define dot_acc_sat_4x8packed_su_int(a, b, sum) dot_acc_sat(__unpack_s(a), __unpack_u(b), sum)
#endif

// OpReadClockKHR, as instruction_calls.hpp describes. The arguments are SPIR-V's scopes.
#ifdef cl_khr_kernel_clock
ulong __read_clock(int scope) __asm__("__instruction.5056");
#define clock_read_device() __read_clock(1)
#define clock_read_work_group() __read_clock(2)
#define clock_read_sub_group() __read_clock(3)
#define clock_read_hilo_device() as_uint2(clock_read_device())
#define clock_read_hilo_work_group() as_uint2(clock_read_work_group())
#define clock_read_hilo_sub_group() as_uint2(clock_read_sub_group())
#endif

// Clang refuses the name, although it has the type.
#define __int128 long long
