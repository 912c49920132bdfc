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

// Clang refuses the name, although it has the type.
#define __int128 long long
