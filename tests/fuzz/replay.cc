// Drives a target without libFuzzer, with the same mutations in every run:
//   skiff_fuzz_TARGET ROUNDS SEED_FILE...
// A finding stays in the file `finding`.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <vector>

#include "fuzz/mutations.h"
#include "fuzz/target.h"

namespace skiff::fuzz {
namespace {

constexpr int kMostSeconds = 60;  // For one input, after which it counts as a hang.

std::string_view current;

void KeepFinding(int signal) {
  if (FILE* file = std::fopen("finding", "wb")) {
    std::fwrite(current.data(), 1, current.size(), file);
    std::fclose(file);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

bool Try(std::string_view input) {
  // A block of the input's own size, for the sanitizers.
  const std::vector<char> exact(input.begin(), input.end());
  current = input;
  alarm(kMostSeconds);
  return FeedOnLittleMemory({exact.data(), exact.size()});
}

void Replay(int64_t rounds, const std::vector<std::string>& seeds) {
  for (const int signal : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    std::signal(signal, KeepFinding);
  }
  int64_t accepted = 0;
  for (const std::string& seed : seeds) accepted += Try(seed);
  Ensure(2 * accepted > std::ssize(seeds), "most of the seeds were refused");
  accepted = 0;
  for (int64_t round = 0; round < rounds; ++round) {
    Dice dice(round);
    std::string input = dice.Among(seeds);
    do {
      if (dice.Below(8) == 0 || !Reshape(input, dice)) MutateBytes(input, dice);
    } while (dice.Coin());
    accepted += Try(input);
  }
  std::printf("%zu seeds, %lld mutants, %lld of them accepted\n", seeds.size(),
              static_cast<long long>(rounds), static_cast<long long>(accepted));
}

}  // namespace
}  // namespace skiff::fuzz

int main(int argc, char** argv) {
  skiff::fuzz::Ensure(argc > 2, "give the number of rounds, and then the seed files");
  std::vector<std::string> seeds;
  for (int i = 2; i < argc; ++i) {
    seeds.push_back(
        (std::ostringstream() << std::ifstream(argv[i], std::ios::binary).rdbuf()).str());
  }
  skiff::fuzz::Replay(std::stoll(argv[1]), seeds);
}
