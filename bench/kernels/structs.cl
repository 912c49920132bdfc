// Arrays of structs, and records laid out one after another.

typedef struct {
  float x, y, z;
  float vx, vy, vz;
  float bounce;
  float age;
} Particle;

__kernel void move_particles(__global Particle* out, __global const Particle* in, float dt, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  Particle p = in[i];
  p.vy -= 9.81f * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
  if (p.y < 0.0f) {
    p.y = -p.y;
    p.vy *= -p.bounce;
  }
  p.age += dt;
  out[i] = p;
}

// The assignment step of k-means.
__kernel void nearest_centre(__global int* labels, __global const float* points,
                             __constant float* centres, int count, int features) {
  int i = get_global_id(0);
  float best = FLT_MAX;
  int label = 0;
  for (int c = 0; c < count; c++) {
    float sum = 0.0f;
    for (int f = 0; f < features; f++) {
      float difference = points[i * features + f] - centres[c * features + f];
      sum += difference * difference;
    }
    if (sum < best) {
      best = sum;
      label = c;
    }
  }
  labels[i] = label;
}
