kernel void one_past_the_end(ARGS) {
  a[ID + 1] = 1;  // fault: writes 4 bytes at offset 1024 of 'a', a buffer of 1024 bytes
}
kernel void one_before_the_start(ARGS) {
  a[ID] = in[ID - 1];  // fault: reads 4 bytes at offset -4 of 'in'
}
kernel void far_away(ARGS) {
  a[(long)ID * n << 20] = ID;  // fault: a write out of bounds
}
kernel void index_from_data(ARGS) {
  a[ID] = in[in[ID] * 3];  // fault: a read out of bounds
}
kernel void loop_to_the_size_itself(ARGS) {
  int sum = 0;
  for (int k = 0; k <= n; ++k) sum += in[k];  // fault: 256 times
  a[ID] = sum;
}
kernel void unsigned_index_below_zero(ARGS) {
  uint before = (uint)ID - 1;
  a[ID] = in[before];  // fault: at offset 17179869180 of 'in'
}
kernel void vector_across_the_end(ARGS) {
  a[ID] = vload4(0, in + ID).w;  // fault: reads 16 bytes at offset 1012
}
kernel void vector_store_past_the_end(ARGS) {
  if (ID < 86) vstore3((int3)(1), ID, a);  // fault: writes 12 bytes at offset 1020
}
kernel void half_store_past_the_end(ARGS) {
  vstore_half(1.f, 2 * ID + 2, (global half*)a);  // fault: writes 2 bytes at offset 1024
}
kernel void wider_type(ARGS) {
  ((global long*)a)[ID] = 0;  // fault: writes 8 bytes at offset 1024
}
kernel void atomic_past_the_end(ARGS) {
  atomic_inc(a + in[ID] + 1);  // fault: atomically
}
kernel void second_result_past_the_end(ARGS) {
  frexp(3.f, a + ID + 1);  // fault: a write out of bounds
}
kernel void structure_past_the_end(ARGS) {
  typedef struct { int v[5]; } Five;
  Five five = {{1, 2, 3, 4, 5}};
  if (ID < 52) ((global Five*)a)[ID] = five;  // fault: writes 20 bytes at offset 1020
}
kernel void walking_pointer(ARGS) {
  if (ID != 0) return;
  for (global int* p = a + n; p != a; --p) *p = 1;  // fault: at offset 1024 of 'a'
}
kernel void chosen_pointer(ARGS) {
  global const int* source = ID % 2 ? in : a + n;
  a[ID] = *source;  // fault: at offset 1024 of 'a'
}
kernel void into_another_buffer(ARGS) {
  a[(global int*)in - a + ID] = 1;  // fault: of 'a'
}
kernel void null_pointer(ARGS) {
  global int* p = ID == 9 ? 0 : a + ID;
  *p = 1;  // fault: at address 0x0
}
kernel void wild_pointer(ARGS) {
  *(global int*)(ulong)(in[ID] * 4 + 4096) = 1;  // fault: a write outside every object
}
kernel void pointer_in_a_structure(ARGS) {
  struct { global int* rows[2]; } table = {{a, a + n / 2}};
  table.rows[ID / 128][ID % 128 + ID / 255] = 1;  // fault: at offset 1024 of 'a'
}
kernel void local_variable(ARGS) {
  local int tile[32], other[64];
  other[L] = 1;
  tile[L] = 2;  // fault: at offset 128 of 'tile', local memory of 128 bytes
}
kernel void local_argument(ARGS) {
  shared[L + 1] = 1;  // fault: at offset 256 of 'shared', local memory of 256 bytes
}
kernel void local_by_global_id(ARGS) {
  shared[ID] = 1;  // fault: work-item (64), which is (0) of group (1)
}
kernel void private_array(ARGS) {
  int t[4] = {0};
  t[in[ID] % 5] = 1;  // fault: at offset 16 of 't', private memory of 16 bytes
  a[ID] = t[ID & 3];
}
kernel void private_constant_index(ARGS) {
  int t[4] = {0};
  int* end = t + 4;
  *end = ID;  // fault: at offset 16 of 't'
  a[ID] = t[ID & 3];
}
void fill(int* row, int count) {
  for (int k = 0; k < count; ++k) row[k] = k;  // fault: in fill, called at
}
kernel void private_in_a_callee(ARGS) {
  int small[3], large[8];
  fill(large, 8);
  fill(small, n / 64);
  a[ID] = small[ID % 3] + large[ID % 8];
}
kernel void private_through_memory(ARGS) {
  int first[4] = {0}, second[4] = {0};
  int* rows[2] = {first, second};
  rows[ID & 1][n / 64] = 1;  // fault: at offset 16 of 'first'
  a[ID] = first[0] + second[0];
}
constant int primes[] = {2, 3, 5, 7};
kernel void constant_table(ARGS) {
  a[ID] = primes[ID % 5];  // fault: at offset 16 of 'primes', constant memory of 16 bytes
}
kernel void member_array(ARGS) {
  struct { int v[4]; int after; } s = {{0}, 0};
  s.v[ID % 5] = 1;  // fault: element 4 of an array of 4, in 's'
  a[ID] = s.after;
}
kernel void row_of_a_matrix(ARGS) {
  local int tile[8][8];
  tile[L / 16][L % 16] = 1;  // fault: element 8 of an array of 8
}
kernel void misaligned_global(ARGS) {
  a[ID] = *(global const int*)((global const char*)in + ID);  // fault: it must be aligned to 4
}
kernel void misaligned_vector(ARGS) {
  if (ID < 8) a[ID] = ((global const int4*)(in + 1))[ID].x;  // fault: a misaligned access
}
kernel void misaligned_local(ARGS) {
  if (L == 0) *(local long*)(shared + 1) = 1;  // fault: it must be aligned to 8
}
kernel void write_to_read_only(ARGS) {
  ((global int*)in)[ID] = 1;  // fault: a write to read-only memory
}
kernel void copy_too_long(ARGS) {
  event_t done = async_work_group_copy(shared, in, 65, 0);  // fault: for an asynchronous copy
  wait_group_events(1, &done);
}
kernel void strided_copy_too_far(ARGS) {
  event_t done = async_work_group_strided_copy(shared, in, 64, 5, 0);  // fault: a read out of bounds
  wait_group_events(1, &done);
}
kernel void image_write_outside(ARGS, write_only image2d_t picture) {
  write_imagef(picture, (int2)(ID % 16 + 1, ID / 16), 0.f);  // fault: writes texel (16, 0) of 'picture'
}
kernel void image_read_outside(ARGS, read_only image2d_t picture) {
  a[ID] = read_imagef(picture, (int2)(ID % 16, ID / 16 - 1)).x;  // fault: reads texel (0, -1)
}
kernel void image_read_without_addressing(ARGS, read_only image2d_t picture) {
  const sampler_t plain = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
  a[ID] = read_imagef(picture, plain, (float2)(ID / 128.f, 0)).x;  // fault: a read out of bounds
}

kernel void right_at_both_ends(ARGS) {
  global const int* end = in + n;
  global const int* from_one = in - 1;
  a[ID] = end[-1 - ID] + from_one[ID + 1] + (ID < 253 ? vload4(0, in + ID).x : 0);
}
kernel void right_with_stored_ends(ARGS) {
  int row[4] = {1, 2, 3, 4};
  struct { int* end[2]; global const int* far[2]; } volatile ends = {{row + 4, row + 2}, {in + n, in + 1}};
  a[ID] = ends.end[ID & 1][-1] + ends.far[ID & 1][-1];
}
kernel void right_with_a_flat_matrix(ARGS) {
  local int tile[8][8];
  (&tile[0][0])[L] = L;
  barrier(CLK_LOCAL_MEM_FENCE);
  a[ID] = tile[L % 8][L / 8];
}
kernel void right_with_a_clamping_sampler(ARGS, read_only image2d_t picture) {
  const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  a[ID] = read_imagef(picture, edge, (int2)(ID - 9, -1)).x;
}
kernel void right_with_a_packed_structure(ARGS) {
  typedef struct __attribute__((packed)) { char tag; int value; } Packed;
  if (ID < 200) a[ID] = ((global const Packed*)in)[ID].value;
}

kernel void subscript_beyond_a_vector(ARGS) {
  if (ID == 0) ((global int4*)a)[0][in[4]] = 1;  // fault: element 4 of an array of 4
}
