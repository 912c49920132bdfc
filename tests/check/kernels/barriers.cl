kernel void in_a_branch(ARGS) {
  if (L < 20) barrier(CLK_LOCAL_MEM_FENCE);  // fault: among 20 of the 64 of its group that wait here; work-item (20) never
}
kernel void after_a_return(ARGS) {
  if (ID >= 250) return;
  barrier(CLK_LOCAL_MEM_FENCE);  // fault: 1 time
  a[ID] = 1;
}
kernel void one_in_each_arm(ARGS) {
  if (L % 2 == 0) {
    a[ID] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);  // fault: waits here instead
  } else {
    barrier(CLK_LOCAL_MEM_FENCE);
    a[ID] = 2;
  }
}
kernel void uneven_trips(ARGS) {
  for (int k = L; k < 100; k += 64) barrier(CLK_LOCAL_MEM_FENCE);  // fault: among 36 of the 64
}
kernel void after_a_break(ARGS) {
  for (int k = 0; k < 4; ++k) {
    if (in[ID] == 70 + k) break;
    barrier(CLK_LOCAL_MEM_FENCE);  // fault: a divergent barrier
  }
}
kernel void inside_a_reduction_s_test(ARGS) {
  for (int half_size = 32; half_size > 0; half_size /= 2)
    if (L < half_size) barrier(CLK_LOCAL_MEM_FENCE);  // fault: among 32 of the 64
}
void meet(void) {
  barrier(CLK_LOCAL_MEM_FENCE);  // fault: in meet, called at
}
kernel void in_a_callee(ARGS) {
  if (L != 5) meet();
}
kernel void copy_by_one(ARGS) {
  if (L != 0) return;
  event_t done = async_work_group_copy(shared, in, 64, 0);  // fault: a divergent barrier
  wait_group_events(1, &done);
}
kernel void copy_with_own_arguments(ARGS) {
  event_t done = async_work_group_copy(shared + L, in + ID, 1, 0);  // fault: pass different arguments
  wait_group_events(1, &done);
}
kernel void copy_never_awaited(ARGS) {
  async_work_group_copy(shared, in, 64, 0);  // fault: ends without wait_group_events
}
#if __OPENCL_C_VERSION__ >= 200
kernel void reduction_by_some(ARGS) {
  if (L < 32) a[ID] = work_group_reduce_add(1);  // fault: a divergent barrier
}
kernel void part_of_a_sub_group(ARGS) {
  if (L % 2 == 0) sub_group_barrier(CLK_LOCAL_MEM_FENCE);  // fault: of its sub-group
}

kernel void right_with_trips_by_sub_group(ARGS) {
  for (int k = 0; k < get_sub_group_id(); ++k) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  a[ID] = work_group_scan_inclusive_add(1);
}
#endif
kernel void right_with_trips_by_group(ARGS) {
  if (get_group_id(0) == 2) return;
  for (int k = 0; k < in[get_group_id(0)]; ++k) barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void right_with_two_copies(ARGS) {
  event_t done = async_work_group_copy(shared, in, 32, 0);
  async_work_group_copy(shared + 32, in + 100, 32, done);
  wait_group_events(1, &done);
  a[ID] = shared[63 - L];
}
