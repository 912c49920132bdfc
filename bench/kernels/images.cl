// Image objects read through samplers.

__constant sampler_t bilinear =
    CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
__constant sampler_t nearest =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void resize(__write_only image2d_t out, __read_only image2d_t in) {
  int2 position = (int2)(get_global_id(0), get_global_id(1));
  float2 where = (convert_float2(position) + 0.5f) / convert_float2(get_image_dim(out));
  write_imagef(out, position, read_imagef(in, bilinear, where));
}

__kernel void sharpen(__write_only image2d_t out, __read_only image2d_t in, float amount) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  float4 centre = read_imagef(in, nearest, (int2)(x, y));
  float4 around = read_imagef(in, nearest, (int2)(x - 1, y)) +
                  read_imagef(in, nearest, (int2)(x + 1, y)) +
                  read_imagef(in, nearest, (int2)(x, y - 1)) +
                  read_imagef(in, nearest, (int2)(x, y + 1));
  write_imagef(out, (int2)(x, y), centre + amount * (4.0f * centre - around));
}
