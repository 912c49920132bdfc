// Compiled to an object file for the ELF loader's tests. Each function needs another kind of link.
extern "C" {

int imported_function(int value);
__attribute__((visibility("default"))) extern int imported_variable;

static int zeroed[4096];
static int counter = 40;
static const int primes[] = {2, 3, 5, 7, 11, 13};

static int twice(int value) { return 2 * value; }
static int negate(int value) { return -value; }
static int (*const operations[])(int) = {twice, negate, imported_function};

int use_constant(int index) { return primes[index]; }
int use_variable(int step) { return counter += step; }
int use_zeroed(int index) { return zeroed[index]++; }
int use_import(int value) { return imported_function(value) + imported_variable; }
int use_pointer(int index) { return operations[index](21); }
}
