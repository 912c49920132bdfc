// LLVM's C interface changes less between versions than its C++ one, and compiles faster.
#include "nir-lite/llvm/codegen.hpp"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "nir-lite/analysis/call_graph.hpp"
#include "nir-lite/llvm/diagnostics.hpp"
#include "nir-lite/llvm/emit.hpp"
#include "nir-lite/llvm/strided_loops.hpp"
#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/serial.hpp"

namespace indium::nir {
namespace {

// nir-lite has inlined, unrolled and vectorised; what is left is to tidy up after it.
constexpr std::string_view pipeline =
    "function(lower-expect,sroa,early-cse<memssa>,simplifycfg,COMBINE,jump-threading,simplifycfg,"
    "loop-mssa(licm,loop-rotate,licm),loop(indvars,loop-deletion),gvn,dse,COMBINE,adce,"
    "simplifycfg)";

// A work-item that runs alone may have loops and runs of statements of its own to vectorise.
constexpr std::string_view vectorizers =
    "function(loop-vectorize,COMBINE,simplifycfg,slp-vectorizer,COMBINE)";

// For a function with more blocks, some of LLVM's passes take time that grows with their square.
constexpr size_t most_ordinary_blocks = 2000;
constexpr std::string_view long_pipeline =
    "function(lower-expect,sroa,early-cse,simplifycfg,COMBINE,adce,simplifycfg)";

// A GPU's code is scalar, and wants LLVM's whole optimiser.
constexpr const char* gpu_pipeline = "function(infer-address-spaces),default<O3>";

std::string with_combines(std::string_view passes) {
  // From 18 on, a pipeline given as text treats an unfinished combine as a fault.
  const char* combine =
      LLVM_VERSION_MAJOR >= 18 ? "instcombine<no-verify-fixpoint>" : "instcombine";
  std::string text(passes);
  for (size_t at = 0; (at = text.find("COMBINE")) != std::string::npos;)
    text.replace(at, 7, combine);
  return text;
}

std::string pipeline_text(const Machine& machine, bool is_long) {
  if (!machine.optimize) return machine.gpu ? "function(infer-address-spaces)" : "no-op-module";
  return machine.gpu ? gpu_pipeline : with_combines(is_long ? long_pipeline : pipeline);
}

template <typename Handle>
auto own(Handle* handle, void (*dispose)(Handle*)) {
  return std::unique_ptr<Handle, void (*)(Handle*)>(handle, dispose);
}

// LLVM's handle is the object's address, but no public header converts it.
llvm::TargetMachine& unwrap(LLVMTargetMachineRef target) {
  return *reinterpret_cast<llvm::TargetMachine*>(target);
}

std::string take_message(char* message) {
  return message != nullptr ? own(message, LLVMDisposeMessage).get() : "";
}

// To save a register, LLVM's scheduler would run a gang's independent chains one after another,
// which undoes the choice of its width. There is only a setting for the whole process.
void set_options(const Machine& machine) {
  std::vector<const char*> arguments = {"indium-compiler", machine.reorders_instructions
                                                               ? "-enable-misched=true"
                                                               : "-enable-misched=false"};
  arguments.insert(arguments.end(), machine.options.begin(), machine.options.end());
  static std::vector<const char*> current;
  if (std::exchange(current, arguments) != arguments)
    LLVMParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "");
}

bool has_long_function(LLVMModuleRef module) {
  return std::ranges::any_of(*llvm::unwrap(module), [](const llvm::Function& function) {
    return function.size() > most_ordinary_blocks;
  });
}

// Before LLVM 16 this pass starts over after each of many changes.
void skip_code_preparation(bool skip) {
  llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup("disable-cgp");
  if (LLVM_VERSION_MAJOR < 16 && option != nullptr)
    static_cast<llvm::cl::opt<bool>*>(option)->setValue(skip);
}

auto create_target_machine(const Machine& machine, const std::string& triple) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMTargetRef target = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, nullptr) != 0) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
  }
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(triple.c_str(), &target, &message) != 0)
    throw Error(take_message(message));
  return own(LLVMCreateTargetMachine(
                 target, triple.c_str(), machine.cpu.c_str(), machine.features.c_str(),
                 machine.optimize || machine.gpu ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone,
                 LLVMRelocPIC, LLVMCodeModelSmall),
             LLVMDisposeTargetMachine);
}

void describe_function(llvm::Function& function, const Machine& machine) {
  function.addFnAttr("warn-stack-size", "0");  // The warning is how LLVM tells the size.
  function.addFnAttr("no-builtins");
  if (machine.gpu) return;
  function.addFnAttr("tune-cpu", "generic");
  if (machine.vector_bits == 0) return;
  // LLVM learns of spills too late to align the frame for them, and they would straddle cache
  // lines.
  const llvm::Align alignment(machine.vector_bits / 8);
  function.addFnAttr(llvm::Attribute::getWithStackAlignment(function.getContext(), alignment));
  function.addFnAttr("prefer-vector-width", std::to_string(machine.vector_bits));
  function.addFnAttr("min-legal-vector-width", std::to_string(machine.vector_bits));
}

void verify_llvm(LLVMModuleRef module) {
  char* message = nullptr;
  const bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message) != 0;
  const std::string faults = take_message(message);
  if (broken) throw InternalError("invalid LLVM IR: " + faults);
}

void optimize(LLVMModuleRef module, const Machine& machine, LLVMTargetMachineRef target) {
  verify_llvm(module);
  const auto options = own(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  LLVMPassBuilderOptionsSetLoopVectorization(options.get(), machine.vectorizes ? 1 : 0);
  LLVMPassBuilderOptionsSetLoopInterleaving(options.get(), machine.vectorizes ? 1 : 0);
  const bool is_long = !machine.gpu && has_long_function(module);
  skip_code_preparation(is_long);
  const auto run = [&](const std::string& passes) {
    if (LLVMErrorRef error = LLVMRunPasses(module, passes.c_str(), target, options.get()))
      throw Error(own(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get());
  };
  std::string passes = pipeline_text(machine, is_long);
  if (!machine.workarounds.preparation.empty())
    passes += util::concat(',', machine.workarounds.preparation);
  run(passes);
  if (!machine.vectorizes || !machine.optimize || is_long) return;
  keep_strided_loops_scalar(*llvm::unwrap(module), unwrap(target));
  run(with_combines(vectorizers));
}

std::string compile(LLVMModuleRef module, LLVMTargetMachineRef target, LLVMCodeGenFileType type) {
  char* message = nullptr;
  LLVMMemoryBufferRef output = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(target, module, type, &message, &output) != 0)
    throw Error(take_message(message));
  const auto owned = own(output, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(output), LLVMGetBufferSize(output)};
}

const CodeStore* code_store = nullptr;

// Null when the store has no part, as when the user wants to watch LLVM.
std::optional<util::Digest> key_of(LLVMModuleRef module, const Machine& machine, CodeForm form) {
  using enum util::Debug;
  if (code_store == nullptr || form == CodeForm::LlvmIr || machine.remarks != nullptr ||
      util::debugging(Llvm) || util::debugging(Asm) || util::debugging(Validate))
    return std::nullopt;
  const auto bitcode = own(LLVMWriteBitcodeToMemoryBuffer(module), LLVMDisposeMemoryBuffer);
  const std::string_view bytes(LLVMGetBufferStart(bitcode.get()), LLVMGetBufferSize(bitcode.get()));
  return util::hash(util::encode(bytes, machine.cpu, machine.features, machine.optimize,
                                 machine.vectorizes, form));
}

std::optional<MachineCode> look_up(const util::Digest& key) {
  const std::optional<util::Bytes> entry = code_store->load(key);
  if (!entry) return std::nullopt;
  util::Reader reader(*entry);
  return MachineCode{reader.read<util::Bytes>(), reader.read<uint64_t>()};
}

int64_t microseconds_since(std::chrono::steady_clock::time_point& start) {
  const auto previous = std::exchange(start, std::chrono::steady_clock::now());
  return std::chrono::duration_cast<std::chrono::microseconds>(start - previous).count();
}

}  // namespace

void use_code_store(const CodeStore& store) { code_store = &store; }

MachineCode generate_code(const Function& function, const Machine& machine, CodeForm form) {
  set_options(machine);
  auto clock = std::chrono::steady_clock::now();
  const std::string triple =
      machine.triple.empty() ? take_message(LLVMGetDefaultTargetTriple()) : machine.triple;
  const auto target = create_target_machine(machine, triple);
  const auto context = own(LLVMContextCreate(), LLVMContextDispose);
  auto handler = std::make_unique<Diagnostics>(machine.remarks != nullptr);
  Diagnostics& diagnostics = *handler;
  llvm::unwrap(context.get())->setDiagnosticHandler(std::move(handler));
  const auto module =
      own(LLVMModuleCreateWithNameInContext("kernel", context.get()), LLVMDisposeModule);
  LLVMSetTarget(module.get(), triple.c_str());
  LLVMSetModuleDataLayout(
      module.get(), own(LLVMCreateTargetDataLayout(target.get()), LLVMDisposeTargetData).get());

  const llvm::Function* first = emit_llvm(function, machine, *llvm::unwrap(module.get()));
  for (llvm::Function& each : *llvm::unwrap(module.get()))
    if (machine.gpu ? &each == first : !each.isDeclaration()) describe_function(each, machine);
  const std::optional<util::Digest> key = key_of(module.get(), machine, form);
  if (std::optional<MachineCode> known = key ? look_up(*key) : std::nullopt) {
    util::debug(util::Debug::Cache, "cache hit: the LLVM module of ", function.name);
    return std::move(*known);
  }
  optimize(module.get(), machine, target.get());
  if (machine.workarounds.target)
    machine.workarounds.target(*llvm::unwrap(module.get()), unwrap(target.get()));
  if (machine.workarounds.module) {
    machine.workarounds.module(*llvm::unwrap(module.get()));
    verify_llvm(module.get());
  }
  const int64_t optimizing = microseconds_since(clock);

  auto llvm_ir = [&] { return take_message(LLVMPrintModuleToString(module.get())); };
  auto generate = [&](LLVMModuleRef code, LLVMCodeGenFileType type) {
    std::string output = compile(code, target.get(), type);
    if (type == LLVMAssemblyFile && machine.workarounds.assembly)
      return machine.workarounds.assembly(output);
    return output;
  };
  auto assembly = [&] {
    // Generating code changes the module.
    const auto copy = own(LLVMCloneModule(module.get()), LLVMDisposeModule);
    return generate(copy.get(), LLVMAssemblyFile);
  };
  if (form == CodeForm::LlvmIr) return {util::to_bytes(llvm_ir())};
  if (util::debugging(util::Debug::Llvm)) util::print_line(llvm_ir());
  if (util::debugging(util::Debug::Asm)) util::print_line(assembly());

  const std::string object =
      generate(module.get(), form == CodeForm::Object ? LLVMObjectFile : LLVMAssemblyFile);
  if (!diagnostics.errors().empty()) throw Error(diagnostics.errors());
  if (machine.remarks != nullptr) diagnostics.remark_on_spills(function.module(), *machine.remarks);
  util::debug(util::Debug::Time, function.name, ": LLVM optimised in ", optimizing,
              " us and made code in ", microseconds_since(clock), " us");
  MachineCode code{util::to_bytes(object), diagnostics.stack_size(call_depth(function))};
  if (key) code_store->store(*key, util::encode(code.bytes, code.stack_size));
  return code;
}

}  // namespace indium::nir
