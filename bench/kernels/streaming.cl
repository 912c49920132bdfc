// One pass over memory, with little arithmetic.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void saxpy(__global float* out, __global const float* x, __global const float* y, float a,
                    int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = a * x[i] + y[i];
}

__kernel void leaky_relu(__global double* out, __global const double* x, double slope, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
    double value = x[i];
    out[i] = value > 0 ? value : slope * value;
  }
}

__kernel void accumulate(__global uint* counts, uint step, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  counts[i] += i + step;
}
