// fuzz-mutate TARGET COUNT SEED...: gives the target each seed, and then COUNT mutations of them,
// the same ones on every run.
#include <fcntl.h>

#include <cstdio>
#include <stdexcept>

#include "tests/fuzz/targets.hpp"
#include "util/file.hpp"

namespace indium::fuzz {
namespace {

void run(const Target& target, unsigned count, std::span<char*> paths) {
  std::vector<util::Bytes> seeds;
  for (const std::string path : paths) {
    seeds.push_back(util::File::open(path, O_RDONLY).read_to_end().value());
    if (!target.accepts(seeds.back())) throw std::runtime_error(path + " is refused");
  }
  test::Random random(1);
  unsigned accepted = 0;
  for (unsigned round = 0; round < count; ++round) {
    util::Bytes input = random.pick(seeds);
    do target.mutate(input, random);
    while (random.one_in(3));
    accepted += target.accepts(input);
  }
  std::printf("%s took %u of %u\n", std::string(target.name).c_str(), accepted, count);
  if (accepted == 0 || accepted == count)
    throw std::runtime_error("the mutations must both get past the checks and meet them");
}

}  // namespace
}  // namespace indium::fuzz

int main(int argc, char** argv) {
  try {
    if (argc < 4) throw std::invalid_argument("usage: fuzz-mutate TARGET COUNT SEED...");
    indium::fuzz::run(indium::fuzz::find_target(argv[1]), std::stoi(argv[2]),
                      {argv + 3, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
