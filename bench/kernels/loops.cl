// Loops as programs from outside write them. Each is slow without one particular optimisation.

// The sums are kept in global memory, and each work-item reads a row of its own.
kernel void moments(global float* sums, global float* squares, global const float* samples,
                    int length) {
  int row = get_global_id(0);
  sums[row] = squares[row] = 0;
  for (int i = 0; i < length; ++i) {
    sums[row] += samples[row * length + i];
    squares[row] += samples[row * length + i] * samples[row * length + i];
  }
}

// Each work-item goes backwards along its row, and reads what it has just stored.
kernel void discount(global float* returns, global const float* rewards, int length) {
  int start = get_global_id(0) * length;
  returns[start + length - 1] = rewards[start + length - 1];
  for (int i = length - 2; i >= 0; --i)
    returns[start + i] = rewards[start + i] + 0.75f * returns[start + i + 1];
}

// A few work-items count, each for itself. Only a trial shows that scalar code is better.
kernel void tally(global int* counts, global const int* keys, int share) {
  global int* own = counts + 256 * get_global_id(0);
  for (int bin = 0; bin < 256; ++bin) own[bin] = 0;
  for (int i = 0; i < share; ++i) ++own[keys[get_global_id(0) * share + i]];
}

// The pointer moves in an inner loop, and lives across barriers.
kernel void blend_layers(global float* out, global const float* layers, global const float* weights,
                         int count) {
  local float weight[32];
  global const float* pixel = layers + get_global_id(0);
  float sum = 0;
  for (int first = 0; first < count; first += 32) {
    if (get_local_id(0) < 32) weight[get_local_id(0)] = weights[first + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 32; ++i, pixel += get_global_size(0)) sum += weight[i] * *pixel;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = sum;
}

// The grid covers the picture, and the window is a small part of it.
kernel void crop(global float* out, global const float* in, int left, int top, int side) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < left || y < top || x >= left + side || y >= top + side) return;
  out[(y - top) * side + x - left] = in[y * get_global_size(0) + x];
}

// Written for a CPU: the work-item's own loop is the consecutive one.
kernel void differences(global float* out, global const float* in, int share) {
  int first = get_global_id(0) * share;
  for (int i = first; i < first + share; ++i) out[i] = in[i + 2] - 2 * in[i + 1] + in[i];
}

// The loop strides by the group's size, so lanes part only in its last trip.
kernel void peaks(global float* out, global const float* in, int length) {
  global const float* row = in + get_group_id(0) * length;
  float peak = 0;
  for (int i = get_local_id(0); i < length; i += get_local_size(0)) peak = fmax(peak, row[i]);
  out[get_global_id(0)] = peak;
}

// Each work-item keeps more sums than there are registers.
kernel void gram(global float* out, global const float* in, int width, int height) {
  int x = get_group_id(0) * 96 + get_local_id(0), y = get_global_id(1) * 6;
  float sums[6][6] = {0};
  for (int k = 0; k < height; ++k)
    for (int i = 0; i < 6; ++i)
      for (int j = 0; j < 6; ++j) sums[i][j] += in[k * width + y + i] * in[k * width + x + 16 * j];
  for (int i = 0; i < 6; ++i)
    for (int j = 0; j < 6; ++j) out[(y + i) * width + x + 16 * j] = sums[i][j];
}

// Math functions that few kernels use.
kernel void warped_tail(global float* out, global const float* in) {
  float x = in[get_global_id(0)];
  out[get_global_id(0)] = erfc(sinh(0.5f * asinh(x))) * cospi(x);
}
