int mirror(int j, int n) { return abs(j < n ? j : 2 * n - 2 - j); }

kernel void smooth(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = -8; k <= 8; k++) sum += in[mirror(i + k, n)];
  out[i] = sum / 17;
}
