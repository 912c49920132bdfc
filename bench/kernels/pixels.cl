// 8- and 16-bit pixels in buffers, with saturating conversions.

__kernel void contrast(__global uchar4* out, __global const uchar4* in, float gain,
                       float brightness) {
  int i = get_global_id(0);
  float4 pixel = convert_float4(in[i]);
  pixel.xyz = (pixel.xyz - 128.0f) * gain + 128.0f + brightness;
  out[i] = convert_uchar4_sat_rte(pixel);
}

__kernel void sobel(__global uchar* out, __global const uchar* in, int width, int height) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  __global const uchar* p = in + y * width + x;
  int gx = p[-width + 1] + 2 * p[1] + p[width + 1] - p[-width - 1] - 2 * p[-1] - p[width - 1];
  int gy = p[width - 1] + 2 * p[width] + p[width + 1] - p[-width - 1] - 2 * p[-width] -
           p[-width + 1];
  out[y * width + x] = convert_uchar_sat(abs(gx) + abs(gy));
}

// The gain has 8 bits of fraction.
__kernel void blend_exposures(__global ushort* out, __global const ushort* a,
                              __global const ushort* b, int gain, int black) {
  int i = get_global_id(0);
  ushort scaled = convert_ushort_sat(((b[i] - black) * gain) >> 8);
  out[i] = add_sat(a[i], scaled);
}
