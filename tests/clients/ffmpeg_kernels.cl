// For FFmpeg's filters that run a kernel of the user's.

kernel void mirror(write_only image2d_t result, uint frame, read_only image2d_t source) {
  const int2 place = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(result, place,
               read_imagef(source, (int2)(get_image_width(result) - 1 - place.x, place.y)));
}

kernel void ramp(write_only image2d_t result, uint frame) {
  const int2 place = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(result, place, (place.x + 2 * place.y + 9 * frame) % 256 / 255.0f);
}
