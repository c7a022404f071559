#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <string>

#include "options/arguments.hpp"

namespace warpfold::cli {

// An option whose text `parse` turns into the value of `target`.
template <class Target, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, Target& target, Parse parse,
                        const std::string& help) {
  const auto store = [&target, flag, parse](const std::string& text) {
    try {
      target = parse(text);
    } catch (const usage_error& fault) {
      throw usage_error(fmt::format("{}: '{}' {}", flag, text, fault.what()));
    }
  };
  return app.add_option_function<std::string>(flag, store, help);
}

}  // namespace warpfold::cli
