// A seed with the parts of SPIR-V that few kernels have.
typedef int Five __attribute__((ext_vector_type(5)));
struct List {
  int count;
  _BitInt(24) items[0];
};
int absent(int);
struct Start {
  long long value;
  Start() : value((long long)get_work_dim() << 70) {}
};
Start start;

kernel void k(global List* list, global uint* words, read_only image2d_t image, global float* real) {
  long long wide = start.value / list->items[list->count] << *words;
  *real = wide * (long long)*real;
  Five five = list->count;
  int mode = 0;
  words[1] = mode ? absent(1) : five[*words] + intel_sub_group_block_read(image, (int2)0);
  intel_sub_group_block_write2(words, intel_sub_group_shuffle_up((uint2)0, (uint2)wide, 1));
}
