// Addresses that come from data.

__kernel void spmv_csr(__global float* y, __global const int* starts, __global const int* columns,
                       __global const float* values, __global const float* x, int rows) {
  int row = get_global_id(0);
  if (row < rows) {
    float sum = 0.0f;
    int end = starts[row + 1];
    for (int j = starts[row]; j < end; j++) sum += values[j] * x[columns[j]];
    y[row] = sum;
  }
}

__kernel void interpolate(__global float* out, __global const float* x, __global const float* table,
                          int entries) {
  int i = get_global_id(0);
  float position = x[i] * entries;
  int cell = clamp((int)position, 0, entries - 1);
  out[i] = mix(table[cell], table[cell + 1], position - cell);
}
