// Integer arithmetic, much of it on private arrays.
#define ROTR(x, n) rotate((x), 32u - (n))

__constant uint initial[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

__constant uint round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

// Compresses one block for each work-item.
__kernel void sha256(__global uint* digests, __global const uint* blocks) {
  int id = get_global_id(0);
  uint w[64];
  for (int i = 0; i < 16; i++) w[i] = blocks[id * 16 + i];
  for (int i = 16; i < 64; i++) {
    uint s0 = ROTR(w[i - 15], 7) ^ ROTR(w[i - 15], 18) ^ (w[i - 15] >> 3);
    uint s1 = ROTR(w[i - 2], 17) ^ ROTR(w[i - 2], 19) ^ (w[i - 2] >> 10);
    w[i] = w[i - 16] + s0 + w[i - 7] + s1;
  }

  uint a = initial[0], b = initial[1], c = initial[2], d = initial[3];
  uint e = initial[4], f = initial[5], g = initial[6], h = initial[7];
  for (int i = 0; i < 64; i++) {
    uint t1 = h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + bitselect(g, f, e) +
              round_constants[i] + w[i];
    uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = d + t1;
    d = c;
    c = b;
    b = a;
    a = t1 + t2;
  }

  uint state[8] = {a, b, c, d, e, f, g, h};
  for (int i = 0; i < 8; i++) digests[id * 8 + i] = state[i] + initial[i];
}

uint xorshift(uint* state) {
  *state ^= *state << 13;
  *state ^= *state >> 17;
  *state ^= *state << 5;
  return *state;
}

// Counts the random points that fall in a quarter circle.
__kernel void count_hits(__global uint* out, int samples) {
  uint id = get_global_id(0);
  uint state = (id + 1) * 2654435761u;
  uint hits = 0;
  for (int i = 0; i < samples; i++) {
    uint bits = xorshift(&state);
    uint x = bits >> 17;
    uint y = bits & 0x7fff;
    if (x * x + y * y < (1u << 30)) hits++;
  }
  out[id] = hits;
}

#define MAX_LENGTH 32

__kernel void edit_distance(__global int* out, __global const uchar* words, __constant uchar* query,
                            int length) {
  __global const uchar* word = words + get_global_id(0) * length;
  int row[MAX_LENGTH + 1];
  for (int j = 0; j <= length; j++) row[j] = j;
  for (int i = 1; i <= length; i++) {
    uchar letter = word[i - 1];
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= length; j++) {
      int above = row[j];
      row[j] = min(min(above, row[j - 1]) + 1, diagonal + (letter != query[j - 1]));
      diagonal = above;
    }
  }
  out[get_global_id(0)] = row[length];
}
