// Atomics on local and global memory.
#define BINS 256

__kernel void histogram(__global uint* bins, __global const uchar* pixels, int n) {
  __local uint counts[BINS];
  for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&counts[pixels[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
    atomic_add(&bins[bin], counts[bin]);
}

__kernel void count_cells(__global uint* cells, __global const float2* points, int side) {
  int2 cell = convert_int2(points[get_global_id(0)] * (float)side);
  atomic_inc(&cells[cell.y * side + cell.x]);
}

// Lists the indices of the large values, in any order.
__kernel void compact(__global int* kept, __global uint* count, __global const int* values,
                      int threshold) {
  int i = get_global_id(0);
  if (values[i] >= threshold) kept[atomic_inc(count)] = i;
}
