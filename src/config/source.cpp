#include "config/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <system_error>
#include <utility>

#include "base/unicode.h"
#include "config/overrides.h"
#include "config/parse.h"
#include "config/variables.h"

namespace gnntrain::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = std::size_t{16} << 20U;

bool is_binary(unsigned char byte) { return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r'; }

std::string read_bytes(std::istream& stream, const std::string& name) {
  std::string bytes;
  std::array<char, 4096> buffer{};
  while (stream.read(buffer.data(), buffer.size()).gcount() > 0) {
    bytes.append(buffer.data(), stream.gcount());
    if (bytes.size() > kLargestFile) {
      throw ConfigError({name}, "this is too large to be a config", "give a YAML config that names the data");
    }
  }
  if (stream.bad()) throw ConfigError({name}, "cannot read the config to its end", "check the file");
  return bytes;
}

std::string decode(const std::string& bytes, const std::string& name) {
  const auto [text, is_whole] = to_utf8(bytes, marked_encoding(bytes).value_or("UTF-8"));
  if (is_whole) return {text.begin(), text.end()};
  throw ConfigError({name, 1 + static_cast<std::size_t>(std::ranges::count(text, '\n'))},
                    "this is not UTF-8 text", "give a YAML config, saved as UTF-8");
}

// UTF-8 with plain line ends and no byte order mark, so that offsets into it are yaml-cpp's too.
std::string read_text(std::istream& stream, const std::string& name) {
  std::string text = decode(read_bytes(stream, name), name);
  while (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS.
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_binary(text[i])) {
      throw ConfigError({name}, "this is not UTF-8 text", "give a YAML config, saved as UTF-8");
    }
    if (text[i] != '\r' || text[i + 1] != '\n') plain += text[i] == '\r' ? '\n' : text[i];
  }
  return plain;
}

// `wanted_at` is where the file was asked for.
Document read_file(const std::string& name, const Place& wanted_at) {
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) {
    throw ConfigError(wanted_at, fmt::format("{} is a folder, not a config", name), "give a YAML file");
  }
  std::ifstream stream(name, std::ios::binary);
  if (!stream) {
    const std::string reason = std::generic_category().message(errno);
    throw ConfigError(wanted_at, fmt::format("cannot open the config {}: {}", name, reason),
                      "check the path");
  }
  // A pipe has no folder. A file's is made canonical so that .. means what it does to the system.
  const bool is_file = fs::is_regular_file(name, ignored);
  const fs::path folder = is_file ? fs::canonical(fs::absolute(name).parent_path(), ignored) : fs::path();
  return {name, read_text(stream, name), folder};
}

Node parse_map(Document text) {
  const auto document = std::make_shared<const Document>(std::move(text));
  Node root = *parse(document);
  if (root.shape != Shape::map && !root.is_empty()) {
    throw ConfigError(root.location.place(), "a config must be a map of keys",
                      "write `key: value`, with a space after the colon");
  }
  root.shape = Shape::map;
  root.location = {document};
  return root;
}

void refuse_cycle(const std::vector<std::string>& chain, const std::string& next, const Place& place) {
  const auto is_next = [&](const std::string& file) {
    std::error_code ignored;
    return fs::equivalent(file, next, ignored);
  };
  if (std::ranges::none_of(chain, is_next)) return;
  throw ConfigError(place, fmt::format("extends goes in a circle: {} -> {}", fmt::join(chain, " -> "), next),
                    "remove one of the extends");
}

// `chain` holds the files that led here.
NodePtr load_with_bases(Document document, std::vector<std::string> chain) {
  chain.push_back(document.name);
  Node root = parse_map(std::move(document));
  const Member* extends = root.find("extends");
  if (extends == nullptr) return share(std::move(root));

  const NodePtr value = expand_variables(extends->value);
  std::erase_if(root.members, [](const Member& member) { return member.name == "extends"; });
  if (value->shape == Shape::null) return share(std::move(root));
  const Place place = value->location.place();
  if (value->shape != Shape::scalar || value->text.empty()) {
    throw ConfigError(place, "extends must be the path of one config", "write extends: base.yaml");
  }
  const std::string base = resolve_path(value->text, value->location.document->folder);
  refuse_cycle(chain, base, place);
  return merge(load_with_bases(read_file(base, place), std::move(chain)), share(std::move(root)));
}

}  // namespace

NodePtr load(const Source& source) {
  const std::string input = "standard input";
  Document document =
      source.file == "-" ? Document{input, read_text(std::cin, input)} : read_file(source.file, {});
  return apply_overrides(load_with_bases(std::move(document), {}), source.overrides);
}

fs::path resolve_path(const std::string& path, const fs::path& folder) {
  if (path.empty()) return {};
  const char* home = std::getenv("HOME");
  const bool from_home = path.starts_with("~/") && home != nullptr;
  const fs::path whole = from_home ? fs::path(home + path.substr(1)) : folder / path;
  fs::path normal;
  for (const fs::path& part : fs::absolute(whole)) {
    if (part == "..") {
      // To the system, .. after a link leads to the folder above the link's target.
      if (std::error_code ignored; fs::is_symlink(normal, ignored) && fs::exists(normal, ignored))
        normal = fs::canonical(normal);
      normal = normal.parent_path();
    } else if (!part.empty() && part != ".") {
      normal /= part;
    }
  }
  return normal;
}

}  // namespace gnntrain::config
