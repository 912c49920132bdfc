// Dense matrices, stored row by row.
#define TILE 16

__kernel void matmul_naive(__global float* c, __global const float* a, __global const float* b,
                           int n) {
  int col = get_global_id(0);
  int row = get_global_id(1);
  float sum = 0.0f;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}

__kernel void matmul_tiled(__global float* c, __global const float* a, __global const float* b,
                           int n) {
  __local float a_tile[TILE][TILE];
  __local float b_tile[TILE][TILE];
  int tx = get_local_id(0);
  int ty = get_local_id(1);
  int col = get_group_id(0) * TILE + tx;
  int row = get_group_id(1) * TILE + ty;

  float sum = 0.0f;
  for (int base = 0; base < n; base += TILE) {
    a_tile[ty][tx] = a[row * n + base + tx];
    b_tile[ty][tx] = b[(base + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum += a_tile[ty][k] * b_tile[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}

__kernel void matvec(__global float* y, __global const float* a, __global const float* x, int rows,
                     int cols) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0.0f;
  for (int col = 0; col < cols; col++) sum += a[row * cols + col] * x[col];
  y[row] = sum;
}

__kernel void transpose(__global float* out, __global const float* in, int width, int height) {
  __local float tile[TILE][TILE + 1];
  int tx = get_local_id(0);
  int ty = get_local_id(1);
  int x = get_group_id(0) * TILE + tx;
  int y = get_group_id(1) * TILE + ty;
  if (x < width && y < height) tile[ty][tx] = in[y * width + x];
  barrier(CLK_LOCAL_MEM_FENCE);

  x = get_group_id(1) * TILE + tx;
  y = get_group_id(0) * TILE + ty;
  if (x < height && y < width) out[y * height + x] = tile[tx][ty];
}
