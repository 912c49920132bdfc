// Ordinary C, Clang's extensions and C++, as real programs use them.
#include "tests/kernels/each_item.hpp"
#include "util/text.hpp"

namespace indium::test {
namespace {

using util::concat;

// `body` sets the int r from i, the global ID.
struct BodyCase {
  const char* name;
  std::string declarations;
  std::string body;
  std::function<int(int)> expected;
};

std::string around(const std::string& declarations, const std::string& body) {
  return concat(declarations, "\nkernel void test(global int* out) { int i = I, r = 0;\n", body,
                "\nout[i] = r; }");
}

void check_bodies(std::initializer_list<BodyCase> cases, const std::string& options = "") {
  for (const BodyCase& one : cases)
    check_each_item({{one.name, around(one.declarations, one.body).c_str(), one.expected}},
                    options);
}

const std::string overload = "__attribute__((overloadable)) ";

TEST_CASE("initialisers with a constant part") {
  check_bodies({
      {"a rotation matrix", "",
       "float c = i, m[3][3] = {{1, 0, 0}, {0, c, -2}, {0, 2, c}}; r = m[i % 3][i % 3];",
       [](int i) { return i % 3 != 0 ? i : 1; }},
      {"a hash's state", "typedef struct { uint h[5], length; } State;",
       "State s = {{10, 11, 12, 13, 14}, i}; r = s.h[i % 5] + s.length;",
       [](int i) { return 10 + i % 5 + i; }},
      {"a compound literal",
       "typedef struct { int m[9]; } M; M unit(void) { return (M){{1, 0, 0, 0, 1, 0, 0, 0, 1}}; }",
       "r = unit().m[i % 9];", [](int i) { return i % 9 % 4 == 0; }},
      {"NAN", "constant float table[] = {1, NAN};", "r = isnan(table[i & 1]);",
       [](int i) { return i & 1; }},
  });
}

TEST_CASE("things of no size") {
  check_bodies({
      {"an empty struct", "typedef struct {} Nothing;", "Nothing a = {}, b = a; r = i + sizeof b;",
       [](int i) { return i; }},
      {"an array of length 0 that aligns its struct",
       "typedef struct List { struct List* next; char count; long items[0]; } List;"
       "long second(List* list) { return list->next->items[1]; }",
       "long words[4] = {0, 0, 5, i}; List* list = (List*)words; list->next = list; r = "
       "second(list) + sizeof(List);",
       [](int i) { return i + 16; }},
      {"a flexible member with an initialiser",
       "typedef struct { int count; short items[]; } List; constant List list = {3, {7, 8, 9}};",
       "r = list.items[i % list.count];", [](int i) { return 7 + i % 3; }},
      {"one in the middle of a struct that is passed by value",
       "typedef struct { char a; int none[0]; char b; } S; S swap(S s) { return (S){.a = s.b, .b = "
       "s.a}; }",
       "S s = swap((S){.a = i & 63, .b = 1}); r = 100 * s.a + s.b + ((char*)&s)[4];",
       [](int i) { return 100 + 2 * (i & 63); }},
  });
}

TEST_CASE("vectors of any length") {
  check_bodies({
      {"five floats", "typedef float V __attribute__((ext_vector_type(5)));",
       "V v = (V)(1, 2, 3, 4, 5) * (float)i; r = v[i % 5] + v.s4 + sizeof v;",
       [](int i) { return (i % 5 + 6) * i + 32; }},
      {"one int", "typedef int V __attribute__((vector_size(4)));",
       "V v = {i}; v = v * v + 1; v[0] += 2; r = __builtin_shufflevector(v, v, 1, 0)[1];",
       [](int i) { return i * i + 3; }},
      {"64 bytes", "typedef uchar V __attribute__((ext_vector_type(64)));",
       "V v = (V)(uchar)0; v[0] = 1; v[1] = 2; v[i % 64] += 3; v = v + v; r = v[i % 64] + v[63];",
       [](int i) {
         return 2 * (i % 64 == 0 ? 4 : i % 64 == 1 ? 5 : 3) + (i % 64 == 63 ? 6 : 0);
       }},
  });
}

TEST_CASE("a program's overloads join the built-in ones") {
  check_bodies({
      {"for a scalar", overload + "int fma(int a, int b, int c) { return a * b + c; }",
       "r = 4 * fma((float)i, 0.5f, 0.25f) + fma(i, 100, 0);", [](int i) { return 102 * i + 1; }},
      {"for a struct, in terms of the built-in",
       "typedef struct { int v; } S;" + overload + "int max(S a, S b) { return max(a.v, b.v); }",
       "r = max((S){i}, (S){9}) + max(i, 20);",
       [](int i) { return std::max(i, 9) + std::max(i, 20); }},
      {"in place of two of them",
       concat("static ", overload,
              "int min(int a, int b) { return min((long)a, (long)b) - 1; } static ", overload,
              "short min(short a, short b) { return 7; }"),
       "r = min(i, 5) + 10 * min((short)i, (short)1) + 100 * min((uint)i, 2u);",
       [](int i) { return std::min(i, 5) + 69 + 100 * std::min(i, 2); }},
      {"behind a variable of the same name", overload + "int step(int a) { return a; }",
       "int step = 3; r = step + i;", [](int i) { return i + 3; }},
  });
}

TEST_CASE("liberties of C and of Clang") {
  check_bodies({
      {"a decrement of a bool", "", "bool b = i & 1; b--; r = b;", [](int i) { return 1 - i % 2; }},
      {"empty assembly", "",
       R"(int a = i, b = 2; __asm__ volatile("" ::: "memory"); __asm__("" : "+r"(a), "+r"(b)); __asm__("" : "=r"(r) : "0"(a * b));)",
       [](int i) { return 2 * i; }},
      {"empty assembly that makes a number of a pointer", "",
       R"(long at; __asm__("" : "=r"(at) : "0"(out + i)); r = at - (long)out;)",
       [](int i) { return 4 * i; }},
      {"strings in two address spaces", R"(constant char names[2][4] = {"a", "abc"};)",
       "char own[2] = {i & 2, 0}; r = __builtin_strlen(own) + 10 * __builtin_strlen(names[i & 1]);",
       [](int i) { return i / 2 % 2 + (i % 2 != 0 ? 30 : 10); }},
      {"GCC's atomics", "",
       "int seen = 5; __atomic_store_n(out + i, i, __ATOMIC_RELAXED); "
       "__atomic_fetch_add(out + i, 2, __ATOMIC_SEQ_CST); "
       "__atomic_compare_exchange_n(out + i, &seen, 100, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); "
       "r = seen + __atomic_load_n(out + i, __ATOMIC_ACQUIRE);",
       [](int i) { return i == 3 ? 105 : 2 * i + 4; }},
      {"GCC's name for 128 bits", "", "r = (unsigned __int128)i * (1UL << 63) >> 64;",
       [](int i) { return i / 2; }},
      {"an alias and a weak function",
       "int f(int x) { return x + 1; } int g(int) __attribute__((alias(\"f\"))); "
       "__attribute__((weak)) int h(int x) { return 2 * x; }",
       "r = h(g(i));", [](int i) { return 2 * i + 2; }},
  });
  check_each_item({{"an inline kernel", "inline kernel void test(global int* out) { out[I] = I; }",
                    [](int i) { return i; }}});
  check_bodies({{"a block that captures a variable", "",
                 "int (^const times)(int) = ^(int x) { return x * i; }; r = times(3);",
                 [](int i) { return 3 * i; }}},
               "-cl-std=CL2.0");
}

TEST_CASE("printf takes unusual types side by side, also in C++") {
  const Program program(R"(kernel void k(global int* in) {
      int three[3], four[4];
      printf("%d ", *in);
      printf("%lld ", -2LL - *in);
      if (*in) printf("%p", &three), printf("%p", &four);
    })",
                        GENERATE("", "-cl-std=CLC++2021"));
  CHECK(capture_output([&] { program.run("k", {{1}}, Buffer<int>(std::vector{0})); }) == "0 -2 ");
}

TEST_CASE("what no kernel reaches may be undefined or unsupported") {
  const std::string options = GENERATE("", "-cl-opt-disable");
  check_bodies(
      {
          {"behind a variable", "int absent(int);", "int wanted = 0; r = wanted ? absent(i) : i;",
           [](int i) { return i; }},
          {"behind an argument",
           "extern constant int absent[]; int f(int x, int mode) { return mode == 2 ? absent[x] : "
           "x; }",
           "r = f(i, 1);", [](int i) { return i; }},
          {"a function with a resolver",
           R"(void* choose(void) { return 0; } int chosen(int) __attribute__((ifunc("choose")));)",
           "r = i;", [](int i) { return i; }},
          {"assembly for another device",
           R"(constant int on_nvidia = 0; void nap(void) { __asm__("nanosleep.u32 9;"); })",
           "if (on_nvidia) nap(); r = i;", [](int i) { return i; }},
      },
      options);
}

TEST_CASE("what is unsupported is an error with its source line") {
  const auto [code, reason] = GENERATE(table<std::string, std::string>({
      {R"(__asm__("nop");)", "inline assembly that is not empty"},
      {"*out = __builtin_readcyclecounter();", "the built-in that becomes llvm.readcyclecounter"},
      {"__sync_fetch_and_add((global char*)out, 1);", "an atomic operation on 8 bits"},
      {"*out = (size_t)__builtin_alloca(*out);", "an allocation whose size is not a constant"},
      {"while (*out) *out++ = (size_t)__builtin_alloca(4);", "an allocation in a loop"},
      {R"(__asm__ goto("" :::: a); ++*out; a:;)", "a goto in inline assembly"},
      {"goto *(*out ? &&a : &&b); a: ++*out; b:;", "a computed goto"},
  }));
  const std::string log = build_error("kernel void k(global int* out) {\n\n" + code + "}", "-w");
  INFO(log);
  CHECK(log.starts_with("error: input.cl:3:"));
  CHECK(log.ends_with(reason + " is not supported\n"));
}

TEST_CASE("what does not link is an error with its source line") {
  const auto [code, reason] = GENERATE(table<std::string, std::string>({
      {"int g(int); int f(int x) { return g(x); }", "'g' is used but never defined"},
      {"extern constant int t[]; int f(int x) { return t[x]; }", "'t' is used but never defined"},
      {"int f(int x) { return x ? x * f(x - 1) : 1; }",
       "recursion is not allowed: 'f' calls itself"},
  }));
  const std::string log =
      build_error("int f(int); kernel void k(global int* out) { *out = f(*out); }\n\n" + code);
  INFO(log);
  CHECK(log.starts_with("error: input.cl:3:"));
  CHECK(log.ends_with(reason + "\n"));
}

TEST_CASE("a sampler literal and a sampler parameter may meet") {
  SKIP_UNLESS(supports("__opencl_c_images"));
  const std::vector<int> texels = {0, 1, 2, 3, 4, 5, 6, 7};
  const Buffer<int> out(1);
  Program(
      R"(static int get(read_only image2d_t i, sampler_t s) { return read_imagei(i, s, (int2)(9, 0)).x; }
    kernel void k(global int* out, read_only image2d_t i) {
      const sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      *out = get(i, s);
    })")
      .run("k", {{1}}, out,
           Image(CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, CL_SIGNED_INT32}, {2, 1}, texels.data()));
  CHECK(out.read()[0] == 4);
}

TEST_CASE("a struct argument may hold a pointer") {
  struct View {
    void* data;
    cl_long add;
  };
  const View view{clSVMAlloc(context(), CL_MEM_READ_WRITE, 2 * sizeof(int), 0), 5};
  SKIP_UNLESS(view.data != nullptr);
  std::vector<int> values = {1, 2};
  const auto copy = [](void* to, const void* from) {
    check(clEnqueueSVMMemcpy(queue(), CL_TRUE, to, from, 2 * sizeof(int), 0, nullptr, nullptr));
  };
  const Kernel kernel = Program(R"(typedef struct { global int* data; long add; } View;
    kernel void k(View v) { v.data[get_global_id(0)] += v.add; })",
                                "-cl-std=CL3.0")
                            .kernel("k");
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof view.data, &view.data));
  copy(view.data, values.data());
  kernel.run({{2}}, view);
  copy(values.data(), view.data);
  clSVMFree(context(), view.data);
  CHECK(values == std::vector{6, 7});
}

TEST_CASE("C++ for OpenCL") {
  const auto [option, version] =
      GENERATE(table<std::string, int>({{"-cl-std=CLC++", 100}, {"-cl-std=CLC++2021", 202100}}));
  const int expected_version = version;
  check_bodies(
      {
          {"its version", "", "r = __OPENCL_CPP_VERSION__;", [=](int) { return expected_version; }},
          {"templates, classes and lambdas",
           R"(template <typename T, int N> struct Sum {
            T parts[N] = {};
            T& operator[](int k) { return parts[k % N]; }
            template <typename F> T of(F f) const { T all = 0; for (T part : parts) all += f(part); return all; }
          };
          struct Note { int& place; ~Note() { place += 1000; } };)",
           "Sum<int, 3> sum; sum[i] = i; sum[i + 1] = 2; r = sum.of([=](int x) { return x * i; }); "
           "{ Note note{r}; }",
           [](int i) { return (i + 2) * i + 1000; }},
          {"an overload beside the built-in ones",
           "struct Pair { float a, b; }; Pair fabs(Pair p) { return {fabs(p.a), fabs(p.b)}; }",
           "r = fabs(Pair{-1.f * i, 0}).a + fabs(-2.f);", [](int i) { return i + 2; }},
          {"a static variable",
           "int first(int x) { static int kept = x * 0 + get_work_dim(); return kept; }",
           "r = i == 0 ? first(i) : 1;",  // Nothing orders the first calls of two work-items.
           [](int) { return 1; }},
      },
      option);
}

TEST_CASE("constructors of every kind run in their order") {
  check_bodies({{"priorities, inline variables and templates",
                 R"(int made; struct Ticket { int number = ++made; };
                    Ticket third; Ticket second __attribute__((init_priority(200)));
                    __attribute__((constructor(101))) void first() { ++made; }
                    int seven() { return 7; } inline int shared = seven();
                    template <typename T> struct Holder { static int value; };
                    template <typename T> int Holder<T>::value = seven() + sizeof(T);)",
                 "r = 1000 * second.number + 100 * third.number + shared * Holder<int>::value;",
                 [](int) { return 2377; }}},
               "-cl-std=CLC++2021");
}

TEST_CASE("what Clang cannot generate is an error with its source line") {
  const auto [code, reason] = GENERATE(table<std::string, std::string>({
      {"struct A {}; struct B : virtual A {} b;", "a virtual base class"},
      {R"(struct { int a, b; } s; void f() { printf("%d", s); })",
       "a struct among variable arguments"},
      {R"(struct { int a; } s; int n = printf("%d", s);)", "a struct among variable arguments"},
      {R"(namespace n { struct A { A() { printf("%d", *this); } } a; })",
       "a struct among variable arguments"},
      {"int f() { return 3; } const int& r = f();", "a lasting reference to a temporary"},
  }));
  const std::string log = build_error("kernel void k() {}\n\n" + code, "-cl-std=CLC++2021");
  INFO(log);
  CHECK(log.find("input.cl:3:") != log.npos);
  CHECK(log.find(reason + " is not supported") != log.npos);
}

TEST_CASE("constructors run once, before the first kernel, and are not kernels") {
  const Program program(R"(struct Squares {
      int of[8];
      Squares() { for (int k = 0; k < 8; ++k) of[k] = k * k; printf("made;"); }
      ~Squares() {}
    };
    Squares squares;
    int next = squares.of[3];
    kernel void k(global int* out) { *out = next++; })",
                        "-cl-std=CLC++2021");
  CHECK(info_string(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES) == "k");
  CHECK(info<cl_bool>(clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT) == CL_TRUE);
  const Buffer<int> out(1);
  CHECK(capture_output([&] {
          for (int launch = 0; launch < 2; ++launch) program.run("k", {{1}}, out);
        }) == "made;");
  CHECK(out.read()[0] == 10);
}

}  // namespace
}  // namespace indium::test
