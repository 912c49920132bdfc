// OpenCL C that Clang or the translator would get wrong if left alone, run on the device.
#include <algorithm>
#include <numeric>

#include "tests/support/catch.hpp"
#include "tests/support/opencl.hpp"

namespace indium::test {
namespace {

struct Case {
  const char* name;
  int answer;
  std::string declarations;
  // The body of a function that returns the answer. p[i] is i, which no compiler can know.
  std::string body;
  std::string options = "";
  const char* needs = nullptr;  // An extension or a feature.
};

int run(const std::string& source, const std::string& options) {
  std::vector<int> numbers(16);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer<int> buffer(numbers);
  const Program program(source, options);
  program.run("k", {{1}}, buffer);
  CHECK(program.log().empty());
  return buffer.read()[0];
}

void check_cases(std::initializer_list<Case> cases) {
  for (const Case& one : cases) {
    INFO(one.name);
    if (one.needs != nullptr && !supports(one.needs)) {
      record_skip(one.needs);
      continue;
    }
    const std::string source = one.declarations + "\nint f(global int* p) {\n" + one.body +
                               "\n}\nkernel void k(global int* p) { p[0] = f(p); }";
    int answer = -1;
    CHECK_NOTHROW(answer = run(source, one.options));
    CHECK(answer == one.answer);
  }
}

const std::string cl3 = "-cl-std=CL3.0";

TEST_CASE("control flow that SPIR-V has rules about") {
  check_cases({
      {"a block before its dominator", 7, "",
       "int x; goto set; use: return x + p[4]; set: x = p[3]; goto use;"},
      {"a loop with two entries", 13, "",
       "int x = 0; if (p[1]) goto b; a: x += 1; b: x += 2; if (x < p[12]) goto a; return x - 1;"},
      {"cases that share a block", 15, "",
       "int x = 5; switch (p[2]) { case 1: case 2: case 9: break; case 3: x = 1; } "
       "switch ((long)p[1] << 40) { case 1L << 40: case 7: x += 10; } return x;"},
      {"hints on loops with several exits", 6, "",
       "int x = 0;\n#pragma unroll\nfor (int i = 0; i < 9 && p[i] < 4; i++) x += i;\n"
       "#pragma unroll 2\ndo { if (x) break; } while (p[0] && p[1]); return x;"},
      {"one condition for two vectors", 4, "", "return (p[1] ? (int2)(3, 4) : (int2)(5, 6)).y;"},
      {"line numbers", 3, "inline int g(int x) { return x + 1; }", "return g(p[2]);", "-g"},
  });
}

TEST_CASE("constants that the translator cannot write as they are") {
  const std::string ten_thousand =
      "#define TEN(x) x, x, x, x, x, x, x, x, x, x\n"
      "#define HUNDRED TEN(1), TEN(2), TEN(3), TEN(4), TEN(5), TEN(6), TEN(7), TEN(8), TEN(9), "
      "TEN(0)\n"
      "#define K HUNDRED, HUNDRED, HUNDRED, HUNDRED, HUNDRED, HUNDRED, HUNDRED, HUNDRED, HUNDRED, "
      "HUNDRED\n"
      "#define MANY K, K, K, K, K, K, K, K, K, K\n";
  check_cases({
      {"a table of 70,000 elements in a struct", 47,
       ten_thousand + "constant struct { char c; short t[70001]; long after; } s = "
                      "{1, {MANY, MANY, MANY, MANY, MANY, MANY, MANY, 4}, 7};",
       "return s.t[70000 * p[1]] * 10 + s.after * s.t[40000 * p[1]];"},
      {"a long fill", -2, "",
       "int a[20000]; __builtin_memset(a, 255, sizeof a); return a[p[9]] + a[19999];"},
      {"arithmetic on addresses", 9, "constant int t[4] = {1, 2, 3, 4};",
       "long2 v = (long2)((long)&t[2], 1); return (p[1] ? v.x : 0) - (long)t + v.y;"},
      {"addresses in an initialiser", 'c', "constant char* constant names[] = {\"a\", \"bc\"};",
       "return names[p[1]][1];"},
      {"a ring of variables", 12,
       "struct S { global struct S* next; int n; }; extern global struct S b;"
       "static global struct S a = {&b, 1}; global struct S b = {&a, 2};",
       "return a.next->next->n * 10 + a.next->n;", cl3,
       "__opencl_c_program_scope_global_variables"},
      {"a number taken as a vector", 3 + 0x3F80, "",
       "return as_uchar4(0x01020304)[p[1]] + as_ushort2(1.0f).y + as_int((char4)(0, 0, 0, 0));"},
      {"the fourth component of three", 2, "",
       "int3 v = vload3(0, p); v.odd = 2; return v.odd.x + (p[0] ? v.hi.y : 0);"},
  });
}

TEST_CASE("built-ins whose arguments need not be constants") {
  check_cases({
      {"dimensions past the third", 111, "",
       "return get_global_size(3) * 100 + get_local_size(p[7]) * 10 + get_num_groups(p[0]) + "
       "get_global_id(4) + get_group_id(p[3]) + get_global_offset(-1);"},
      {"fence flags", 1, "", "barrier(p[1]); mem_fence(p[2]); return p[1];"},
      {"orders and scopes", 9, "",
       "work_group_barrier(p[1], p[1]); atomic_work_item_fence(p[2], p[4], p[1]);"
       "atomic_fetch_add_explicit((global atomic_int*)p + 5, 4, p[0], p[1]); return p[5];",
       cl3},
      {"exchanging floats", 31, "",
       "global atomic_float* a = (global atomic_float*)p + 8; atomic_init(a, 3); float seen = 1;"
       "bool first = atomic_compare_exchange_strong(a, &seen, 5);"
       "return seen * 10 + first + atomic_compare_exchange_strong(a, &seen, 5);",
       cl3, "__opencl_c_atomic_order_seq_cst"},
      {"the source of a broadcast", 7, "",
       "return sub_group_non_uniform_broadcast(vload2(3, p), p[0]).y;", cl3,
       "cl_khr_subgroup_ballot"},
      {"packed dot products", -255 + 2 + 5, "",
       "return dot_acc_sat_4x8packed_us_int(0xFF000100 + p[0], 0xFF000200, p[5]);", cl3,
       "__opencl_c_integer_dot_product_input_4x8bit_packed"},
  });
}

TEST_CASE("a sampler may be a parameter and a literal without a filter") {
  SKIP_UNLESS(supports("__opencl_c_images"));
  const int texels[] = {3, 4};
  const Image image(CL_MEM_OBJECT_IMAGE2D, {CL_R, CL_SIGNED_INT32}, {2, 1}, texels);
  const Buffer<int> sum(1);
  Program(R"(
    int get(read_only image2d_t i, sampler_t s, int x) { return read_imagei(i, s, (int2)(x, 0)).x; }
    kernel void k(read_only image2d_t i, sampler_t s, global int* sum) {
      *sum = get(i, s, 0) * 10 + get(i, CLK_ADDRESS_CLAMP_TO_EDGE, 5);
    })")
      .run("k", {{1}}, image, sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST), sum);
  CHECK(sum.read()[0] == 34);
}

TEST_CASE("an array of unknown length links with its definition") {
  const Owned<cl_program> parts[] = {
      unbuilt_program("constant int t[][2] = {{1, 2}, {3, 4}};"),
      unbuilt_program("extern constant int t[][2];"
                      "kernel void k(global int* p) { *p = t[*p][0] * 10 + t[1][1]; }")};
  for (const cl_program part : parts)
    check(clCompileProgram(part, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  const cl_program inputs[] = {parts[0], parts[1]};
  const auto linked = create(clLinkProgram, context(), 0, nullptr, "", 2, inputs, nullptr, nullptr);
  const Buffer<int> buffer({1});
  cl_int code = CL_SUCCESS;
  const Kernel kernel(clCreateKernel(linked, "k", &code));
  check(code);
  kernel.run({{1}}, buffer);
  CHECK(buffer.read()[0] == 34);
}

TEST_CASE("C as it is really written") {
  check_cases({
      {"inline without static", 6, "inline int twice(int x) { return 2 * x; }",
       "return twice(p[3]);", "-cl-opt-disable"},
      {"long long", 16 + 32, "", "long long x = 1ULL << (p[5] + 32); return sizeof x + (x >> 32);"},
      {"overloads named like built-ins", 14,
       "#define OWN __attribute__((overloadable))\n"
       "OWN float dot(int a, int b) { return a * b; } static OWN int convert_it(int x) { return x; "
       "}",
       "return dot(p[3], p[4]) + convert_it(p[2]);"},
      {"attributes", 3, "__attribute__((used, annotate(\"a\"))) constant int one = 1;",
       "int x __attribute__((annotate(\"b\"))) = p[2]; return x + one;"},
      {"what older compilers warned of", 5, "g(global float* x) { return as_int(*x); }",
       "long address = p + 2; global uint* q = address; return g(p + 3) + *q;", "-w"},
      {"macros from the options", 'x' + 3 + 5 + 'b', "", "return C + SUM + F(2) + TEXT[2];",
       R"(-D C='x' -DSUM="1 + 2"  -D F(n)=(n+3) "-DTEXT=\"a b\"")"},
      {"macros named like words in the built-in header", 5, "", "return st + M_PI;",
       "-D st=2 -D M_PI=3"},
  });
}

TEST_CASE("macros tell the version and what the device has") {
  for (const int version : {100, 110, 120, 200, 300, 310}) {
    const std::string option =
        "-cl-std=CL" + std::to_string(version / 100) + '.' + std::to_string(version / 10 % 10);
    check_cases({{option.c_str(), version, "", "return __OPENCL_C_VERSION__;", option}});
  }
  check_cases({{"the default version", 120, "", "return __OPENCL_C_VERSION__;"},
               {"the newest macro", 310, "", "return CL_VERSION_3_1;", "-cl-std=CL3.1"},
               {"no feature macros before 2.0", 1, "#ifdef __opencl_c_images\n#error\n#endif",
                "return 1;"}});

  std::string checks;
  for (const std::string name :
       {"cl_khr_fp16", "cl_khr_fp64", "cl_khr_subgroups", "cl_khr_subgroup_ballot",
        "cl_khr_mipmap_image", "cl_ext_float_atomics", "cl_intel_subgroups", "__opencl_c_pipes",
        "__opencl_c_images", "__opencl_c_device_enqueue", "__opencl_c_subgroups",
        "__opencl_c_ext_fp16_local_atomic_add"}) {
    checks += (supports(name) ? "#ifndef " : "#ifdef ") + name + "\n#error " + name + "\n#endif\n";
    if (supports(name) && name.starts_with("cl_"))
      checks += "#pragma OPENCL EXTENSION " + name + " : enable\n";
  }
  check_cases({{"in 2.0", 1, checks, "return 1;", "-cl-std=CL2.0"},
               {"in 3.0", 1, checks, "return 1;", cl3}});
}

}  // namespace
}  // namespace indium::test
