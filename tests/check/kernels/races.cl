kernel void one_sum_for_all(ARGS) {
  a[0] += in[ID];  // fault: a data race
}
kernel void different_values_to_one_place(ARGS) {
  a[ID / 2] = ID;  // fault: writes there too
}
kernel void one_place_for_each_group(ARGS) {
  if (L == 0) a[0] = ID;  // fault: they are in different groups
}
kernel void neighbour_in_place(ARGS) {
  a[ID] = a[(ID + 1) % n] + 1;  // fault: a data race
}
kernel void barrier_between_groups(ARGS) {
  if (L == 0) a[ID] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (L == 1) a[ID] = a[(ID + 63) % n];  // fault: they are in different groups
}
kernel void no_barrier_after_writing(ARGS) {
  shared[L] = ID;
  a[ID] = shared[L ^ 1];  // fault: no barrier with CLK_LOCAL_MEM_FENCE
}
kernel void no_barrier_after_reading(ARGS) {
  int sum = 0;
  for (int round = 0; round < 4; ++round) {
    shared[L] = in[L + round];  // fault: a data race
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += shared[63 - L];
  }
  a[ID] = sum;
}
kernel void global_fence_for_local_memory(ARGS) {
  shared[L] = ID;
  barrier(CLK_GLOBAL_MEM_FENCE);
  a[ID] = shared[63 - L];  // fault: no barrier with CLK_LOCAL_MEM_FENCE
}
kernel void local_fence_for_global_memory(ARGS) {
  a[ID] = ID;
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[L] = a[ID ^ 1];  // fault: no barrier with CLK_GLOBAL_MEM_FENCE
}
kernel void fence_for_a_barrier(ARGS) {
  shared[L] = ID;
  mem_fence(CLK_LOCAL_MEM_FENCE);
  a[ID] = shared[L ^ 1];  // fault: a data race
}
kernel void reduction_in_lock_step(ARGS) {
  volatile local int* sums = shared;
  sums[L] = in[ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int half_size = 32; half_size > 0; half_size /= 2)
    if (L < half_size) sums[L] += sums[L + half_size];  // fault: a data race
}
kernel void scan_in_place(ARGS) {
  shared[L] = in[ID];
  for (int step = 1; step < 64; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (L >= step) shared[L] += shared[L - step];  // fault: a data race
  }
}
kernel void histogram_without_atomics(ARGS) {
  shared[L] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  ++shared[in[ID] % 8];  // fault: a data race
}
kernel void cleared_beside_atomics(ARGS) {
  if (L == 0) shared[0] = 0;
  atomic_inc(shared);  // fault: a data race
}
kernel void read_beside_atomics(ARGS) {
  atomic_inc(a);
  if (ID == 255) a[1] = a[0];  // fault: atomically
}
kernel void overlapping_widths(ARGS) {
  if (ID == 0) a[0] = 1;
  if (ID == 70) ((global char*)a)[2] = 5;  // fault: a data race
}
kernel void overlapping_vectors(ARGS) {
  if (ID < 60) vstore4((int4)(ID), 0, a + 3 * ID);  // fault: a data race
}
kernel void lock_without_fences(ARGS) {
  if (L != 0) return;
  while (atomic_cmpxchg(a, 0, 1) != 0) {}
  a[1] += 1;  // fault: no atomic with fences
  atomic_xchg(a, 0);
}
kernel void two_locks_for_one_sum(ARGS) {
  if (L != 0) return;
  global int* lock = a + get_group_id(0) % 2;
  while (atomic_cmpxchg(lock, 0, 1) != 0) {}
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  a[2] += 1;  // fault: a data race
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_xchg(lock, 0);
}
kernel void written_after_its_fence(ARGS) {
  if (L != 0) return;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  a[1 + get_group_id(0)] = 1;
  if (atomic_inc(a) != 3) return;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  a[9] = a[1] + a[2] + a[3] + a[4];  // fault: a data race
}
kernel void copy_used_too_soon(ARGS) {
  event_t done = async_work_group_copy(shared, in, 64, 0);
  a[ID] = shared[L];  // fault: for an asynchronous copy
  wait_group_events(1, &done);
}
kernel void one_texel_for_two(ARGS, write_only image2d_t picture) {
  write_imagef(picture, (int2)(ID / 2 % 16, ID / 32), (float4)(ID));  // fault: a data race
}
#if __OPENCL_C_VERSION__ >= 200
kernel void barrier_of_too_few(ARGS) {
  shared[L] = ID;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  a[ID] = shared[63 - L];  // fault: a data race
}
kernel void relaxed_flag(ARGS) {
  global atomic_int* count = (global atomic_int*)a;
  if (L != 0) return;
  a[1 + get_group_id(0)] = 1;
  if (atomic_fetch_add_explicit(count, 1, memory_order_release) == 3)
    a[9] = a[1] + a[2] + a[3] + a[4];  // fault: a data race
}

kernel void right_within_a_sub_group(ARGS) {
  shared[L] = ID;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  a[ID] = shared[L ^ 1];
}
kernel void right_with_ordered_atomics(ARGS) {
  global atomic_int* count = (global atomic_int*)a;
  if (ID < 200) a[10 + ID] = ID;
  if (atomic_fetch_add_explicit(count, 1, memory_order_acq_rel) != n - 1) return;
  for (int k = 0; k < 200; ++k) a[1] += a[10 + k];
}
kernel void right_by_way_of_a_third(ARGS) {
  global atomic_int* flags = (global atomic_int*)a;
  int group = get_group_id(0);
  if (L != 0) return;
  if (group == 0) a[9] = 1;
  while (group > 0 && atomic_load_explicit(flags + group - 1, memory_order_acquire) == 0) {}
  if (group == 3) a[9] += 1;
  atomic_store_explicit(flags + group, 1, memory_order_release);
}
#endif
kernel void right_with_a_lock(ARGS) {
  for (bool is_done = false; !is_done;) {
    if (atomic_cmpxchg(a, 0, 1) != 0) continue;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    a[1] += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(a, 0);
    is_done = true;
  }
}
kernel void right_with_the_last_group_summing(ARGS) {
  if (L < 50) a[10 + get_group_id(0) * 50 + L] = ID;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (L == 0) shared[0] = atomic_inc(a) == 3;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (shared[0] && L < 50) atomic_add(a + 1, a[10 + L] + a[60 + L] + a[160 + L]);
}
kernel void right_with_one_value_from_all(ARGS) {
  a[0] = 1;
}
kernel void right_with_neighbouring_bytes(ARGS) {
  ((global char*)a)[ID] += ID;
}
kernel void right_with_a_swap_loop(ARGS) {
  volatile global int* sum = a;
  for (int old = *sum; atomic_cmpxchg(sum, old, old + 2) != old; old = *sum) {}
}

kernel void right_components_of_one_vector(ARGS) {
  global int2* pairs = (global int2*)a;
  if (ID % 2 == 0) pairs[ID / 2].x = pairs[ID / 2].x + 1;
  if (ID % 2 == 1) pairs[ID / 2].y = 2;
}

kernel void right_last_group_resets_the_counter(ARGS) {
  if (L == 0 && atomic_fetch_add((global atomic_int*)a, 1) == 3) a[0] = 0;
}

kernel void copy_read_after_a_barrier_but_before_its_wait(ARGS) {
  event_t copied = async_work_group_copy(shared, in, 64, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  a[ID] = shared[L];  // fault: for an asynchronous copy
  wait_group_events(1, &copied);
}
