#include "report/tracks.h"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <thread>

namespace gnntrain::testing {

using std::chrono::milliseconds;

TEST_CASE(
    "a trace keeps its first events, has a track for each thread and stream, and says when it was cut") {
  FakeTime time;
  const Trace trace(100);
  std::thread([] { const Span span("sample"); }).join();
  for (int step = 0; step < 1000; ++step) {
    const Span span("compute");
    time.advance(milliseconds(2));
  }
  const GpuSpans gpu = {.steps = {{milliseconds(1), milliseconds(3)}, {milliseconds(900), milliseconds(1)}}};
  const auto json = nlohmann::json::parse(trace_json(trace, gpu));
  CHECK(json["otherData"]["truncated"] == true);
  std::string names;
  int spans = 0;
  for (const auto& event : json["traceEvents"]) {
    if (event["name"] == "thread_name") names += event["args"]["name"].get<std::string>() + ',';
    spans += event["ph"] == "X" ? 1 : 0;
  }
  CHECK(names == "trainer,worker 1,GPU compute,");
  CHECK(spans == 101);
  CHECK(json["traceEvents"].back()["ts"] == 1000);
  CHECK(json["traceEvents"].back()["dur"] == 3000);
}

TEST_CASE("the timeline is five whole steps of stages, and cuts what crosses its ends") {
  FakeTime time;
  const Trace trace(1000);
  for (int step = 0; step < 40; ++step) {
    const Span stage("compute");
    const Span op("linear", TraceEvent::Kind::op);
    time.advance(milliseconds(10));
  }
  const GpuSpans gpu = {.copies = {{milliseconds(0), milliseconds(400)}}};
  const StepTimeline timeline = few_steps(make_tracks(trace.events(), gpu)).value();
  CHECK(timeline.length == milliseconds(50));
  CHECK(timeline.tracks.at(0).spans.size() == 5);
  CHECK(timeline.tracks.at(1).spans.at(0).start == milliseconds(0));
  CHECK(Duration(timeline.tracks[1].spans[0].amount) == timeline.length);
  CHECK_FALSE(few_steps(make_tracks({}, {})));
}

}  // namespace gnntrain::testing
