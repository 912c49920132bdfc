// OpenCL C's types, statements and address spaces.
#include <array>

#include "tests/kernels/each_item.hpp"

namespace indium::test {
namespace {

TEST_CASE("structures and unions") {
  check_each_item({
      {"are copied when passed and returned",
       R"(typedef struct { char tag; int4 v; short list[3]; } S;
          S bump(S s, int by) { s.v.z += by; s.list[by % 3] = 7; return s; }
          kernel void test(global int* out) {
            S a = {1, (int4)(1, 2, 3, 4), {10, 20, 30}};
            S b = bump(bump(a, I), 3);
            out[I] = a.v.z + a.list[0] * 10 + b.v.z * 1000 + b.list[1];
          })",
       [](int i) { return 103 + (6 + i) * 1000 + (i % 3 == 1 ? 7 : 20); }},
      {"may be packed",
       R"(typedef struct __attribute__((packed)) { char c; int i; long l; } P;
          kernel void test(global int* out) {
            local P shared[50];
            shared[L] = (P){1, I, (long)I << 33};
            barrier(CLK_LOCAL_MEM_FENCE);
            P p = shared[49 - L];
            out[I] = sizeof(P) * 1000 + p.c + p.i + (int)(p.l >> 33);
          })",
       [](int i) { return 13001 + 2 * (i / 50 * 50 + 49 - i % 50); }},
      {"share bytes between members",
       R"(kernel void test(global int* out) {
            union { uint whole; uchar bytes[4]; ushort2 halves; float real; } u;
            u.whole = 0x3f800000;
            int one = u.real;
            u.bytes[I % 4] = I;
            out[I] = one + u.halves.x + u.halves.y;
          })",
       [](int i) {
         const unsigned shift = 8 * (i % 4);
         const unsigned whole = (0x3f800000U & ~(0xffU << shift)) | (unsigned(i) << shift);
         return static_cast<int>(1 + (whole & 0xffff) + (whole >> 16));
       }},
      {"keep an alignment that is asked for",
       R"(typedef struct { char c; int i __attribute__((aligned(64))); } A;
          kernel void test(global int* out) {
            A mine[2];
            local A shared;
            out[I] = (size_t)&mine[I & 1].i % 64 + (size_t)&shared.i % 64 + sizeof(A);
          })",
       [](int) { return 128; }},
      {"hold booleans and three-component vectors",
       R"(typedef struct { bool odd; float3 v; bool big; } S;
          kernel void test(global int* out) {
            S list[2] = {{I & 1, (float3)(1, 2, 3), I > 9}, {true, (float3)(I), false}};
            S s = list[I % 5 == 0];
            out[I] = s.odd + 2 * s.big + 4 * (int)s.v.z + 1000 * sizeof(S);
          })",
       [](int i) { return 48000 + (i % 5 == 0 ? 1 + 4 * i : i % 2 + 2 * (i > 9) + 12); }},
  });
}

TEST_CASE("an initialiser may be constant in part") {
  const std::string options = GENERATE("", "-cl-std=CL3.0", "-cl-opt-disable");
  INFO(options);
  check_each_item(
      {
          {"a row of a matrix",
           R"(kernel void test(global int* out) {
                long rows[2][3] = {{7, 8, 9}, {I, -I, 0}};
                rows[0][I % 3] += I;
                out[I] = rows[0][0] + rows[1][I % 2];
              })",
           [](int i) { return 7 + (i % 3 == 0 ? i : 0) + (i % 2 != 0 ? -i : i); }},
          {"a member of a volatile structure, anew in each turn of a loop",
           R"(typedef struct { int words[5], length; } State;
              kernel void test(global int* out) {
                for (int turn = 0; turn < 3; turn++) {
                  volatile State s = {{10, 11, 12, 13, 14}, turn};
                  out[I] += s.words[I % 5]++ + s.length;
                }
              })",
           [](int i) { return 3 * (10 + i % 5) + 3; }},
          {"a compound literal that is returned, or stored in local memory",
           R"(typedef struct { int list[6]; } Six;
              Six squares(void) { return (Six){{0, 1, 4, 9, 16, 25}}; }
              kernel void test(global int* out) {
                local Six shared[50];
                shared[L] = (Six){{6, 5, 4, 3, 2, 1}};
                out[I] = squares().list[I % 6] + 100 * shared[L].list[I % 6];
              })",
           [](int i) { return i % 6 * (i % 6) + 100 * (6 - i % 6); }},
          {"rows of null pointers and of strings",
           R"(kernel void test(global int* out) {
                int x = I;
                int* places[2][3] = {{0, 0, 0}, {&x, 0, &x}};
                struct { constant char* names[3]; int at; } s = {{"ab", "cd", "ef"}, I % 2};
                int* place = places[I % 2][I % 3];
                out[I] = (place ? *place : -1) + 1000 * s.names[I % 3][s.at];
              })",
           [](int i) {
             return (i % 2 != 0 && i % 3 != 1 ? i : -1) + 1000 * ('a' + 2 * (i % 3) + i % 2);
           }},
      },
      options);
}

TEST_CASE("vectors") {
  check_each_item({
      {"are swizzled on both sides of an assignment",
       R"(kernel void test(global int* out) {
            int8 v = (int8)(I, 1, (int2)(2, 3), (int4)(4, 5, 6, 7));
            v.odd.xw = v.s50;
            v.lo.zx = v.hi.odd;
            out[I] = v.s0 + v.s1 * 1000 + v.s2 * 10000 + v.s7 * 100000;
          })",
       [](int i) { return i + 55000 + i * 100000; }},
      {"compare to minus one, and select by the top bit",
       R"(kernel void test(global int* out) {
            short4 a = (short4)(I, 5, -I, 100);
            short4 r = (a > (short4)50 ? a : (short4)1) + (a == (short4)5) + !a;
            out[I] = r.x + r.y + r.z + r.w;
          })",
       [](int i) { return (i > 50 ? i : 1) - (i == 5) - 2 * (i == 0) + 101; }},
      {"are indexed at run time",
       R"(kernel void test(global int* out) {
            int4 v = (int4)(10, 20, 30, 40);
            v[I % 4] += I;
            out[I] = v[I / 2 % 4];
          })",
       [](int i) { return 10 * (i / 2 % 4 + 1) + (i / 2 % 4 == i % 4 ? i : 0); }},
      {"are reinterpreted with another number of components",
       R"(kernel void test(global int* out) {
            uchar8 bytes = as_uchar8((uint2)(I, I << 8));
            out[I] = bytes.s0 + bytes.s5 + (int)(as_ulong(bytes) >> 40) + as_int3((int4)I).z;
          })",
       [](int i) { return 4 * i; }},
      {"shift by their amount modulo the width",
       R"(kernel void test(global int* out) {
            uchar2 narrow = (uchar2)(1, 0x80) << (uchar2)(I, 8);
            out[I] = narrow.x + narrow.y + ((1 << I) >> 24 & 0xff);
          })",
       [](int i) { return (1 << i % 8) + 128 + static_cast<int>((1U << i % 32) >> 24); }},
  });
}

TEST_CASE("control flow") {
  check_each_item({
      {"a switch falls through and has sparse, negative and wide cases",
       R"(kernel void test(global int* out) {
            int r = 0;
            switch (I - 3) {
              case -3: r += 1;
              case -1: r += 2; break;
              case 0: case 7: case 100: r = 4; break;
              default: r = 8;
              case 20: r += 16; break;
              case 21: r = 32;
            }
            switch ((long)I << 32) { case 1L << 32: r += 100; break; case 1: r += 200; }
            out[I] = r;
          })",
       [](int i) {
         if (i == 3 || i == 10 || i == 103) return 4;
         return i == 0 ? 3 : i == 1 ? 124 : i == 2 ? 2 : i == 23 ? 16 : i == 24 ? 32 : 24;
       }},
      {"a goto enters a loop",
       R"(kernel void test(global int* out) {
            int n = 0, r = 0;
            if (I & 1) goto inside;
            while (n < I % 7) { r += 10; inside: r += 1; ++n; }
            out[I] = r;
          })",
       [](int i) { return i % 2 == 0 ? 11 * (i % 7) : 1 + 11 * std::max(i % 7 - 1, 0); }},
      {"a loop carries a saturated and rounded conversion",
       R"(kernel void test(global int* out) {
            char last = 0;
            for (int n = 0; n < I; ++n) last = convert_char_sat_rtp(n * 20.5f);
            out[I] = last;
          })",
       [](int i) { return std::min((41 * std::max(i - 1, 0) + 1) / 2, 127); }},
      {"a scalar chooses between constant vectors",
       R"(kernel void test(global int* out) {
            int2 pair = I < 5 ? (int2)(1, 2) : (int2)(30, 40);
            out[I] = pair.x + pair.y;
          })",
       [](int i) { return i < 5 ? 3 : 70; }},
      {"a kernel calls another",
       R"(kernel void inner(global int* out, int add) { out[I] += add; }
          kernel void test(global int* out) { inner(out, I); inner(out, 2); })",
       [](int i) { return i + 2; }},
      {"conditions stop early",
       R"(bool count(int* calls, bool result) { ++*calls; return result; }
          kernel void test(global int* out) {
            int calls = 0;
            bool r = (count(&calls, I & 1) && count(&calls, I & 2)) || count(&calls, I & 4);
            out[I] = calls * 2 + r;
          })",
       [](int i) { return i % 4 == 3 ? 5 : 4 + 2 * (i & 1) + (i >> 2 & 1); }},
  });
}

TEST_CASE("tests for a power of two work on 64 bits") {
  check_each_item({{"however they are written",
                    R"(kernel void test(global int* out) {
                         ulong x = (ulong)I << 30;
                         out[I] = ((x & (x - 1)) == 0) + 2 * ((x & -x) == x);
                         for (ulong rest = x; rest != 0; rest &= rest - 1) out[I] += 4;
                       })",
                    [](int i) {
                      const int ones = __builtin_popcount(i);
                      return 3 * (ones < 2) + 4 * ones;
                    }}});
}

TEST_CASE("address spaces") {
  check_each_item({
      {"constant variables point to each other",
       R"(constant int squares[] = {0, 1, 4, 9}, cubes[] = {0, 1, 8, 27};
          constant int* constant tables[] = {squares, &cubes[1]};
          constant char text[] = "abc";
          kernel void test(global int* out) { out[I] = tables[I & 1][I % 3] + text[I % 4]; })",
       [](int i) {
         const int n = i % 3;
         return (i % 2 != 0 ? (n + 1) * (n + 1) * (n + 1) : n * n) + "abc"[i % 4];
       }},
      {"an initialised private array is each work-item's own",
       R"(kernel void test(global int* out) {
            const int fixed[] = {3, 1, 4, 1, 5};
            int changed[] = {3, 1, 4, 1, 5}, zeros[40] = {0};
            changed[I % 5] = I;
            zeros[I % 40] = 1;
            out[I] = fixed[I % 5] + changed[I / 5 % 5] * 10 + zeros[I % 7] * 10000;
          })",
       [](int i) {
         const int digits[] = {3, 1, 4, 1, 5};
         return digits[i % 5] + (i / 5 % 5 == i % 5 ? i : digits[i / 5 % 5]) * 10 +
                (i % 40 == i % 7 ? 10000 : 0);
       }},
      {"local variables do not overlap",
       R"(kernel void test(global int* out) {
            local char bytes[51];
            local long2 wide[50];
            local int single;
            bytes[L] = L; wide[L] = (long2)(0, I);
            if (L == 0) single = 1000;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[I] = bytes[49 - L] + wide[L].y + single + (size_t)wide % 16;
          })",
       [](int i) { return 49 - i % 50 + i + 1000; }},
      {"pointers pass through integers, and are subtracted",
       R"(kernel void test(global int* out) {
            global int* mine = (global int*)((uintptr_t)out + 4 * I);
            *mine = (out - mine) + 1000 * (mine > out);
          })",
       [](int i) { return -i + 1000 * (i > 0); }},
  });
}

TEST_CASE("generic pointers") {
  SKIP_UNLESS(supports("__opencl_c_generic_address_space"));
  check_each_item(
      {
          {"reach whichever space is chosen at run time",
           R"(kernel void test(global int* out) {
                local int shared[50];
                int mine;
                int* choices[] = {&out[I], &shared[L], &mine};
                shared[L] = mine = 0;
                int* p = choices[I % 3];
                *p = 1;
                out[I] += 2 * shared[L] + 4 * mine + 8 * (to_global(p) != NULL) +
                          16 * (to_local(p) != NULL) + 32 * (to_private(p) != NULL) +
                          64 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
              })",
           [](int i) { return (9 << i % 3) + (i % 3 == 1 ? 64 : 0); }},
          {"walk through loops and calls",
           R"(int sum(const int* begin, const int* end) {
                int total = 0;
                while (begin != end) total += *begin++;
                return total;
              }
              kernel void test(global int* out) {
                local int shared[50];
                int mine[] = {1, 2, 3, I};
                shared[L] = L;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[I] = sum(mine, mine + I % 5) * 10000 + sum(shared, shared + L);
              })",
           [](int i) {
             const int sums[] = {0, 1, 3, 6, 6 + i};
             return sums[i % 5] * 10000 + i % 50 * (i % 50 - 1) / 2;
           }},
          {"may be null",
           R"(kernel void test(global int* out) {
                int mine = 5;
                int* p = I & 1 ? &mine : NULL;
                out[I] = (p ? *p : 7) + 10 * (to_private(p) == NULL);
              })",
           [](int i) { return i % 2 != 0 ? 5 : 17; }},
      },
      "-cl-std=CL3.0");
}

TEST_CASE("program-scope variables are shared by kernels and outlive launches") {
  SKIP_UNLESS(supports("__opencl_c_program_scope_global_variables"));
  const Program program(R"(
    constant int steps[] = {1, 10, 100};
    int zeros[1000];
    long total = 5;
    global long* target = &total;
    constant int* next = &steps[1];
    global int* constant last = &zeros[999];
    struct Node { global struct Node* next; int value; } ring = {&ring, 3};
    kernel void advance() { static int calls; *target += *next++; *last = ++calls; }
    kernel void report(global long* out) {
      out[0] = total; out[1] = zeros[999]; out[2] = next - steps; out[3] = ring.next->next->value;
    })",
                        "-cl-std=CL3.0");
  const Buffer<cl_long> out(4);
  program.run("advance", {{1}});
  program.run("advance", {{1}});
  program.run("report", {{1}}, out);
  CHECK(out.read() == std::vector<cl_long>{115, 2, 3, 3});
}

TEST_CASE("arguments of every size and alignment arrive") {
  struct Table {
    cl_char tag;
    cl_long values[3];
  };
  const Program program(R"(
    typedef struct { char tag; long values[3]; } Table;
    kernel void test(char c, long16 wide, short s, Table read, float3 f, Table written,
                     local int* a, local long* b, constant int* in, global long* out) {
      int i = get_global_id(0);
      written.values[i] = -1;
      a[i] = 1; b[i] = 2;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = c + wide.sf + s + read.values[i] + read.tag + (long)f.z + written.values[1] +
               a[2 - i] + b[2 - i] + in[i];
    })");
  cl_long16 wide{};
  wide.s[15] = 1000;
  const Buffer<cl_long> out(3);
  program.run("test", {{3}, {3}}, cl_char{-4}, wide, cl_short{20}, Table{1, {100, 200, 300}},
              cl_float3{{0, 0, 30}}, Table{0, {0, 50000, 0}}, Local{12}, Local{24},
              Buffer<int>({7, 8, 9}), out);
  CHECK(out.read() == std::vector<cl_long>{51157, 1257, 51359});
}

TEST_CASE("work-item functions answer for any axis, and in a smaller last group") {
  SKIP_UNLESS(info<cl_bool>(clGetDeviceInfo, device(), CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT));
  using Answers = std::array<cl_ulong, 11>;
  const Buffer<Answers> out(7 * 3 * 4);
  Program(R"(kernel void test(global ulong* out) {
      for (uint axis = 0; axis < 4; ++axis) {
        ulong answers[] = {get_global_id(axis), get_global_size(axis), get_global_offset(axis),
                           get_local_id(axis), get_local_size(axis), get_enqueued_local_size(axis),
                           get_group_id(axis), get_num_groups(axis), get_work_dim(),
                           get_local_linear_id(), get_global_size(3) + get_global_id(4)};
        for (int k = 0; k < 11; ++k) out[(get_global_linear_id() * 4 + axis) * 11 + k] = answers[k];
      }
    })",
          "-cl-std=CL3.0")
      .run("test", {{7, 3}, {4, 2}, {100, 200}}, out);
  std::vector<Answers> expected;
  for (cl_ulong y = 0; y < 3; ++y) {
    for (cl_ulong x = 0; x < 7; ++x) {
      const cl_ulong width = x < 4 ? 4 : 3;
      const cl_ulong linear = y % 2 * width + x % 4;
      expected.push_back({100 + x, 7, 100, x % 4, width, 4, x / 4, 2, 2, linear, 1});
      expected.push_back({200 + y, 3, 200, y % 2, y < 2 ? 2U : 1U, 2, y / 2, 2, 2, linear, 1});
      expected.insert(expected.end(), 2, {0, 1, 0, 0, 1, 1, 0, 1, 2, linear, 1});
    }
  }
  CHECK(out.read() == expected);
}

}  // namespace
}  // namespace indium::test
