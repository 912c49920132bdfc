// Each cell depends on its neighbours, with clamped, wrapped or fixed edges.

__kernel void convolve(__global float* out, __global const float* in, __constant float* weights,
                       int radius, int width, int height) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x >= width || y >= height) return;
  float sum = 0.0f;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      int sx = clamp(x + dx, 0, width - 1);
      int sy = clamp(y + dy, 0, height - 1);
      sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * in[sy * width + sx];
    }
  }
  out[y * width + x] = sum;
}

__kernel void life(__global uchar* out, __global const uchar* in, int width, int height) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  int left = (x + width - 1) % width;
  int right = (x + 1) % width;
  int up = (y + height - 1) % height;
  int down = (y + 1) % height;
  int neighbours = in[up * width + left] + in[up * width + x] + in[up * width + right] +
                   in[y * width + left] + in[y * width + right] + in[down * width + left] +
                   in[down * width + x] + in[down * width + right];
  out[y * width + x] = neighbours == 3 || (neighbours == 2 && in[y * width + x]);
}

__kernel void heat(__global float* out, __global const float* in, float rate, int n) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  int z = get_global_id(2);
  int i = (z * n + y) * n + x;
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) {
    out[i] = in[i];
    return;
  }
  float around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
  out[i] = in[i] + rate * (around - 6.0f * in[i]);
}
