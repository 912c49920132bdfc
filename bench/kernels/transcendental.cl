// Math functions at their full precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Abramowitz and Stegun's approximation 26.2.17.
float normal_distribution(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
  float series =
      k * (0.31938153f +
           k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * series;
  return d > 0.0f ? 1.0f - tail : tail;
}

__kernel void black_scholes(__global float* call, __global const float* spot,
                            __global const float* strike, __global const float* years, float rate,
                            float volatility) {
  int i = get_global_id(0);
  float s = spot[i];
  float k = strike[i];
  float t = years[i];
  float spread = volatility * sqrt(t);
  float d1 = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
  float d2 = d1 - spread;
  call[i] = s * normal_distribution(d1) - k * exp(-rate * t) * normal_distribution(d2);
}

__kernel void activation(__global float* out, __global const float* in, float exponent) {
  size_t i = get_global_id(0);
  float x = in[i];
  out[i] = x * tanh(pow(fabs(x), exponent)) + sin(x) / (1.0f + exp(-x));
}

// Kilometres from one place on Earth to many.
__kernel void haversine(__global double* out, __global const double* latitude,
                        __global const double* longitude, double from_latitude,
                        double from_longitude) {
  int i = get_global_id(0);
  double north = sin(0.5 * (latitude[i] - from_latitude));
  double east = sin(0.5 * (longitude[i] - from_longitude));
  double a = north * north + cos(from_latitude) * cos(latitude[i]) * east * east;
  out[i] = 2.0 * 6371.0 * atan2(sqrt(a), sqrt(1.0 - a));
}
