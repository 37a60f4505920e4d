#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <ostream>

#include "support/scratch_folder.h"

namespace gnntrain::testing {
namespace {

// Names each test that was marked to be skipped. doctest only counts them, along with those filtered out.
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
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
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
}  // namespace gnntrain::testing

// No test, nor any program that one starts, may use the user's own cache.
int main(int argc, char** argv) {
  const gnntrain::testing::ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  return doctest::Context(argc, argv).run();
}
