#include "support/skips.h"

#include <doctest/doctest.h>

#include <ostream>
#include <set>
#include <utility>

namespace gnntrain::testing {
namespace {

const doctest::TestCaseData* running = nullptr;
std::set<std::string> skipped_parts;

class SkipListener : public doctest::IReporter {
 public:
  explicit SkipListener(const doctest::ContextOptions& options) : out_(*options.cout) {}

  void test_case_skipped(const doctest::TestCaseData& test) override {
    if (!test.m_skip) return;
    out_ << "[skipped] " << test.m_name;
    if (test.m_description != nullptr) out_ << ": " << test.m_description;
    out_ << '\n';
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_start(const doctest::TestCaseData& test) override { running = &test; }
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {
    for (const std::string& part : std::exchange(skipped_parts, {}))
      out_ << "[skipped] " << running->m_name << ": " << part << '\n';
  }
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}

 private:
  std::ostream& out_;
};

REGISTER_LISTENER("skipped", 1, SkipListener);

}  // namespace

void note_skipped_part(const std::string& where_and_why) { skipped_parts.insert(where_and_why); }

std::string_view current_suite() { return running->m_test_suite; }

}  // namespace gnntrain::testing
