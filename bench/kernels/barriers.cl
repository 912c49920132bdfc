// Groups that cooperate through local memory, with barriers in loops.

__kernel void reduce(__global int* sums, __global const int* in, __local int* partial, int n) {
  int gid = get_global_id(0);
  int lid = get_local_id(0);
  partial[lid] = gid < n ? in[gid] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
    if (lid < stride) partial[lid] += partial[lid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lid == 0) sums[get_group_id(0)] = partial[0];
}

// Hillis and Steele's inclusive scan of each group.
__kernel void scan(__global int* out, __global const int* in, __local int* sums) {
  uint lid = get_local_id(0);
  sums[lid] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint offset = 1; offset < get_local_size(0); offset *= 2) {
    int left = lid >= offset ? sums[lid - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[lid] += left;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = sums[lid];
}

__kernel void bitonic_sort(__global uint* out, __global const uint* in, __local uint* keys) {
  uint lid = get_local_id(0);
  keys[lid] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint size = 2; size <= get_local_size(0); size <<= 1) {
    for (uint stride = size >> 1; stride > 0; stride >>= 1) {
      uint partner = lid ^ stride;
      if (partner > lid) {
        uint a = keys[lid];
        uint b = keys[partner];
        bool ascending = (lid & size) == 0;
        if ((a > b) == ascending) {
          keys[lid] = b;
          keys[partner] = a;
        }
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  out[get_global_id(0)] = keys[lid];
}

#define POINTS 512

// A radix-2 Stockham transform of one signal in each group.
__kernel void fft512(__global float2* out, __global const float2* in) {
  __local float2 data[POINTS];
  int lid = get_local_id(0);
  int base = get_group_id(0) * POINTS;
  data[lid] = in[base + lid];
  data[lid + POINTS / 2] = in[base + lid + POINTS / 2];
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int span = 1; span < POINTS; span <<= 1) {
    int k = lid & (span - 1);
    float angle = -M_PI_F * k / span;
    float c = cos(angle);
    float s = sin(angle);
    float2 even = data[lid];
    float2 odd = data[lid + POINTS / 2];
    odd = (float2)(odd.x * c - odd.y * s, odd.x * s + odd.y * c);
    barrier(CLK_LOCAL_MEM_FENCE);
    data[2 * lid - k] = even + odd;
    data[2 * lid - k + span] = even - odd;
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  out[base + lid] = data[lid];
  out[base + lid + POINTS / 2] = data[lid + POINTS / 2];
}
