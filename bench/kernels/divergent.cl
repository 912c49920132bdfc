// Loops whose length differs from one work-item to the next.

__kernel void mandelbrot(__global int* out, int size, int limit) {
  int px = get_global_id(0);
  int py = get_global_id(1);
  float cx = -2.0f + 3.0f * px / size;
  float cy = -1.5f + 3.0f * py / size;
  float x = 0.0f;
  float y = 0.0f;
  int steps;
  for (steps = 0; steps < limit; steps++) {
    if (x * x + y * y > 4.0f) break;
    float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
  }
  out[py * size + px] = steps;
}

__kernel void collatz(__global int* out) {
  ulong x = get_global_id(0) + 1;
  int steps = 0;
  while (x != 1) {
    if (x & 1)
      x = 3 * x + 1;
    else
      x >>= 1;
    steps++;
  }
  out[get_global_id(0)] = steps;
}

__kernel void lower_bound(__global int* out, __global const int* keys, __global const int* sorted,
                          int length) {
  int key = keys[get_global_id(0)];
  int low = 0;
  int high = length;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  out[get_global_id(0)] = low;
}
