kernel void scalar_stored(ARGS) {
  int x;
  a[ID] = x;  // fault: stores a value that was never written, from 'x'
}
kernel void sum_without_a_start(ARGS) {
  int sum;
  for (int k = 0; k < 4; ++k) sum += in[k];
  a[ID] = sum;  // fault: from 'sum'
}
kernel void set_on_one_path(ARGS) {
  int x;
  if (ID != 77) x = 5;
  a[ID] = x;  // fault: work-item (77)
}
kernel void in_a_branch(ARGS) {
  int found;
  for (int k = 0; k < 4; ++k)
    if (in[k] == ID) found = 1;
  if (found) a[ID] = 1;  // fault: branches on
}
kernel void as_an_index(ARGS) {
  int best;
  if (ID > 0) best = ID;
  a[ID] = in[best & 255];  // fault: makes an address of
}
kernel void array_element(ARGS) {
  int t[8];
  for (int k = 0; k < 7; ++k) t[k] = k;
  a[ID] = t[ID % 8];  // fault: from 't'
}
kernel void vector_lane(ARGS) {
  int4 v;
  v.xyz = (int3)(1);
  if (ID < 64) vstore4(v, ID, a);  // fault: an uninitialized value
}
kernel void structure_member(ARGS) {
  typedef struct { int first, second; } Pair;
  Pair pair;
  pair.first = ID;
  if (ID < 128) ((global Pair*)a)[ID] = pair;  // fault: from 'pair'
}
kernel void through_math(ARGS) {
  float x;
  a[ID] = sqrt(fabs(x)) + 1;  // fault: an uninitialized value
}
kernel void through_a_copy(ARGS) {
  struct { int v[3]; } first, second;
  first.v[ID % 2] = 1;
  second = first;
  a[ID] = second.v[n / 128];  // fault: an uninitialized value
}
void maybe_set(int* result, int when) {
  if (when) *result = 1;
}
kernel void result_of_a_callee(ARGS) {
  int result;
  maybe_set(&result, ID % 3);
  a[ID] = result;  // fault: from 'result'
}
kernel void local_never_written(ARGS) {
  a[ID] = shared[L];  // fault: from 'shared'
}
kernel void local_halo(ARGS) {
  local int tile[66];
  tile[L + 1] = in[ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[ID] = tile[L] + tile[L + 2];  // fault: 8 times
}
kernel void local_of_an_earlier_group(ARGS) {
  if (get_group_id(0) == 0) shared[L] = 1;
  a[ID] = shared[L];  // fault: 192 times
}
kernel void local_counter(ARGS) {
  atomic_inc(shared);  // fault: an uninitialized value
}
kernel void into_local_memory(ARGS) {
  int x;
  shared[L] = x;  // fault: from 'x'
}
kernel void one_byte_of_a_word(ARGS) {
  union { int word; char bytes[4]; } u;
  u.bytes[0] = u.bytes[1] = u.bytes[3] = 1;
  a[ID] = u.word;  // fault: from 'u'
}

kernel void right_with_padding(ARGS) {
  typedef struct { char tag; int value; float3 place; short last; } Padded;
  Padded p;
  p.tag = p.value = p.last = 1;
  p.place.x = p.place.y = p.place.z = 2;
  if (ID < 20) ((global Padded*)a)[ID] = p;
}
kernel void right_with_unused_parts(ARGS) {
  int4 v;
  int word, t[4];
  v.x = t[ID & 3] = 1;
  word = (word & ~255) | 7;
  int4 chosen = select(v, (int4)(2), (int4)(0, -1, -1, -1));
  a[ID] = (v * 2).x + (uchar)word + t[ID & 3] + chosen.w + (ID < 0 ? v.y : 0);
}
kernel void right_with_second_results(ARGS) {
  float whole, cosine;
  int exponent;
  a[ID] = fract(ID / 3.f, &whole) + sincos(1.f, &cosine) + frexp(8.f, &exponent);
  a[ID] += whole + cosine + exponent;
}
#if __OPENCL_C_VERSION__ >= 200
kernel void right_with_a_broadcast(ARGS) {
  int x, y;
  if (L == 0) x = ID;
  if (get_sub_group_local_id() == 1) y = ID;
  a[ID] = work_group_broadcast(x, 0) + sub_group_broadcast(y, 1);
}
kernel void right_through_generic_pointers(ARGS) {
  int own;
  int* places[3] = {&own, shared + L, a + ID};
  *places[ID % 3] = ID;
  a[ID] = ID % 3 == 0 ? own : *places[ID % 3];
}
#endif

kernel void right_components_of_local_vectors(ARGS) {
  local float4 tile[64];
  tile[L].x = 1;
  tile[L].wy = (float2)(2, 3);
  a[ID] = tile[L].x + tile[L].y + tile[L].w;
}

kernel void component_of_a_local_vector(ARGS) {
  local float2 tile[64];
  tile[L].x = 1;
  a[ID] = tile[L].y;  // fault: from 'tile'
}

kernel void scalar_from_an_earlier_trip(ARGS) {
  for (int trip = 0; trip < 2; ++trip) {
    int best;
    if (in[trip] == 0) best = 1;
    a[ID] = best;  // fault: from 'best'
  }
}

int only_if_large(int x) {
  if (x > 5) return 1;
}

kernel void function_that_runs_past_its_end(ARGS) {
  a[ID] = only_if_large(ID);  // fault: from 'return'
}

typedef struct {
  int tag;
  union {
    char small;
    int large;
  } value;
} Tagged;

kernel void right_union_with_its_smaller_member_set(ARGS) {
  Tagged tagged;
  tagged.tag = 0;
  tagged.value.small = L;
  if (ID < 128) ((global Tagged*)a)[ID] = tagged;
}
kernel void right_components_at_a_constant_place(ARGS) {
  local int2 pairs[64];
  if (get_local_id(0) == 0) pairs[32].x = 1;
  if (get_local_id(0) == 1) pairs[32].y = 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  a[ID] = pairs[32].x + pairs[32].y;
}
