// Code written with float3 and float4.

// A body's w is its mass.
__kernel void nbody(__global float4* pulls, __global const float4* bodies, __local float4* tile,
                    float softening, int n) {
  int lid = get_local_id(0);
  int size = get_local_size(0);
  float3 position = bodies[get_global_id(0)].xyz;
  float3 pull = (float3)(0.0f);

  for (int base = 0; base < n; base += size) {
    tile[lid] = bodies[base + lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < size; j++) {
      float4 other = tile[j];
      float3 r = other.xyz - position;
      float inverse = rsqrt(dot(r, r) + softening);
      pull += r * (other.w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  pulls[get_global_id(0)] = (float4)(pull / (float)n, 0.0f);
}

// A sphere's w is its radius, and rays start at the origin.
float hit_distance(float4 sphere, float3 direction) {
  float along = dot(sphere.xyz, direction);
  float discriminant = sphere.w * sphere.w - dot(sphere.xyz, sphere.xyz) + along * along;
  if (discriminant < 0.0f) return INFINITY;
  return along - sqrt(discriminant);
}

__kernel void raytrace(__global float* picture, __constant float4* spheres, int count, int size) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  float3 direction = normalize((float3)((x + 0.5f) / size - 0.5f, (y + 0.5f) / size - 0.5f, 1.0f));

  float nearest = INFINITY;
  int hit = -1;
  for (int i = 0; i < count; i++) {
    float t = hit_distance(spheres[i], direction);
    if (t < nearest) {
      nearest = t;
      hit = i;
    }
  }

  float shade = 0.0f;
  if (hit >= 0) {
    float3 normal = normalize(nearest * direction - spheres[hit].xyz);
    shade = 0.1f + fmax(dot(normal, (float3)(0.6f, 0.0f, -0.8f)), 0.0f);
  }
  picture[y * size + x] = shade;
}
