#pragma once

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "../cli/sandbox.hpp"

namespace ladder {

// A sandbox whose folder is first on PATH, and holds stand-ins for outside programs.
class stand_ins : public warpfold::cli::test::sandbox {
 protected:
  stand_ins() { set_variable("PATH", folder_ + ":" + std::getenv("PATH")); }
  ~stand_ins() override {
    for (const auto& [name, value] : saved_)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  // In the environment, until the test ends.
  void set_variable(const std::string& name, const std::string& value) {
    const char* const before = std::getenv(name.c_str());
    saved_.try_emplace(name, before == nullptr ? std::nullopt : std::optional<std::string>(before));
    setenv(name.c_str(), value.c_str(), 1);
  }

  void install(const std::string& name, const std::string& script) const {
    write(name, "#!/bin/sh\n" + script + "\n");
    std::filesystem::permissions(path(name), std::filesystem::perms::owner_all);
  }

  std::string folder_ = output("printf %s \"$PWD\"");

 private:
  std::map<std::string, std::optional<std::string>> saved_;
};

}  // namespace ladder
