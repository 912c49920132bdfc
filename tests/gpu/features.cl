// One kernel for each thing that a GPU's back end does in a way of its own.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define UNARY(x)                                                                               \
  (acos(x) + acosh(x) + asin(x) + asinh(x) + atan(x) + atanh(x) + cbrt(x) + cos(x) + cosh(x) + \
   cospi(x) + erf(x) + erfc(x) + exp(x) + exp2(x) + exp10(x) + expm1(x) + lgamma(x) + log(x) + \
   log2(x) + log10(x) + log1p(x) + sin(x) + sinh(x) + sinpi(x) + tan(x) + tanh(x) + tgamma(x))
#define BINARY(x, y) (atan2(x, y) + fmod(x, y) + hypot(x, y) + pow(x, y) + remainder(x, y))

kernel void float_math(global float* p) { p[0] = UNARY(p[0]) + BINARY(p[0], p[1]); }
kernel void double_math(global double* p) { p[0] = UNARY(p[0]) + BINARY(p[0], p[1]); }
kernel void native_math(global float2* p) { p[0] = native_sin(p[0]) / rsqrt(p[1]) + sqrt(p[2]); }

kernel void halves(global half4* p, global double4* d, global long4* n) {
  p[0] = fma(p[0], p[1], -p[2]) / copysign(sqrt(fmin(p[3], rint(p[4]))), fabs(p[5]));
  p[1] = convert_half4(*d) + convert_half4(*n);
  *n = convert_long4(p[6]) + convert_long4(p[7] < p[8]);
}

kernel void integers(global long2* l, global char3* c) {
  l[0] = mul_hi(l[0], l[1]) / rotate(l[2], l[3]) + add_sat(clz(l[4]), ctz(l[5]));
  c[0] = any(c[1]) ? c[2] % rotate(c[3], c[4]) : popcount(sub_sat(c[5], c[6]));
}

kernel void groups(global double* p, global uchar* bytes) {
  size_t i = get_local_linear_id();
  if (p[i] > 0) p[i] = sub_group_non_uniform_scan_exclusive_add(p[i]);
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  bytes[i] = sub_group_shuffle(bytes[i], get_sub_group_id()) + sub_group_ballot(bytes[0]).x;
  p[i] += work_group_reduce_max(p[0]);
}

kernel void atomics(global atomic_int* g, local atomic_long* l, global atomic_float* f, int which) {
  int expected = atomic_load(g) + atomic_fetch_min(l, 3) + atomic_fetch_add(f, 1.0f);
  atomic_compare_exchange_strong(g, &expected, atomic_fetch_max(f, 2.0f));
  atomic_long* either = which ? (atomic_long*)l : (atomic_long*)g;
  atomic_store_explicit(either, atomic_fetch_xor(either, 1), memory_order_release, memory_scope_device);
}

global int counter = 3;
constant char* constant words[] = {"one", "two"};

kernel void spaces(global int* g, local int* l, int which) {
  int own[8] = {};
  int* any = which == 0 ? (int*)g : which == 1 ? (int*)l : (int*)own;
  any[g[0]] = counter++;
  printf("%s %d %f\n", words[which], own[g[1]], (float)(to_local(any) != 0));
}

typedef struct {
  int values[1000];
} Large;

__attribute__((reqd_work_group_size(8, 8, 2))) kernel void arguments(
    Large large, read_only image2d_t in, write_only image3d_t out, sampler_t sampler) {
  float2 at = (float2)(large.values[get_global_id(0)], 0.5f);
  write_imagef(out, (int4)(1), read_imagef(in, sampler, at));
}
