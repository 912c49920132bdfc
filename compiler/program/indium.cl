// The part of OpenCL C that Clang's header and its tables of built-ins lack.

#define CL_VERSION_3_1 310
