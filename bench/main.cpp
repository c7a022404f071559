// Times warpfold's public calls beside a peer and a ceiling in one run, and checks each answer.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <string>
#include <vector>

#include "report.hpp"

int main(int argc, char** argv) try {
  std::vector<std::string> known;
  for (const bench::named_suite& suite : bench::suites()) known.push_back(suite.name);
  std::vector<std::string> chosen = known;
  std::string csv;
  std::string filter;
  bool quick = false;
  CLI::App app("Times warpfold beside its peers and the memory's ceiling.");
  app.add_option("suites", chosen, "All by default")->check(CLI::IsMember(known));
  app.add_option("--csv", csv, "Also write the rows to this file");
  app.add_option("--filter", filter,
                 "Run only cases whose 'group op dtype shape' matches this regular expression");
  app.add_flag("--quick", quick, "Run a few cases of each kind");
  CLI11_PARSE(app, argc, argv);

  bench::report report(csv, filter, quick);
  for (const std::string& name : chosen)
    std::ranges::find(bench::suites(), name, &bench::named_suite::name)->run(report);
  return report.finish() ? 0 : 1;
} catch (const std::exception& failure) {
  static_cast<void>(std::fprintf(stderr, "warpfold_bench: %s\n", failure.what()));
  return 1;
}
