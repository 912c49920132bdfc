kernel void quotient(ARGS) {
  a[ID] = n / in[ID];  // fault: work-item (0), which is (0) of group (0), divides by 0
}
kernel void rest(ARGS) {
  a[ID] = (ulong)n % (ID % 64);  // fault: 4 times
}
kernel void one_lane(ARGS) {
  a[ID] = ((int2)(n) / (int2)(1, ID - 200)).x;  // fault: work-item (200)
}
kernel void least_by_minus_one(ARGS) {
  a[ID] = (INT_MIN + in[ID]) / (ID == 0 ? -1 : 1);  // fault: overflows
}

kernel void right_behind_a_test(ARGS) {
  a[ID] = in[ID] != 0 ? n / in[ID] : 1.f / in[ID] > 0;
}
