kernel void smooth(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  float sum;
  for (int k = -8; k <= 8; k++) sum += in[i + k];
  out[i] = sum / 17;
}
