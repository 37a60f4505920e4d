// The runtime's calls on graphs, which here are chains of launches that a stream has captured.
#include <algorithm>

#include "stand_in/machine.h"

using namespace gnntrain::stand_in;  // NOLINT(google-build-using-namespace)

extern "C" {

// Only the relaxed mode, in which no other call is forbidden.
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call([&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    if (queue == nullptr || queue->kind != Stream::Kind::non_blocking) return cudaErrorInvalidResourceHandle;
    if (mode != cudaStreamCaptureModeRelaxed) return cudaErrorInvalidValue;
    queue->captured.emplace();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return runtime_call(AfterFault::release, [&](Machine& state) {
    const std::shared_ptr<Stream> queue = state.find_stream_to_launch(stream);
    if (queue == nullptr || !queue->captured) return cudaErrorIllegalState;
    Launches launches = *std::exchange(queue->captured, std::nullopt);
    if (!state.fault) *pGraph = state.graphs.add(std::move(launches));
    return cudaSuccess;
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* numNodes) {
  return runtime_call([&](Machine& state) {
    const Launches* launches = state.graphs.find(graph);
    if (launches == nullptr || (nodes != nullptr && *numNodes != launches->size()))
      return cudaErrorInvalidValue;
    *numNodes = launches->size();
    return cudaSuccess;
  });
}

// Every node passes for a kernel without clusters.
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t /*node*/, cudaGraphNodeType* pType) {
  *pType = cudaGraphNodeTypeKernel;
  return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t /*hNode*/, cudaKernelNodeAttrID /*attr*/,
                                            cudaKernelNodeAttrValue* value_out) {
  *value_out = {};
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call(AfterFault::release, [&](Machine& state) {
    return state.graphs.remove(graph) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph, unsigned long long flags) {
  return runtime_call([&](Machine& state) {
    const Launches* launches = state.graphs.find(graph);
    if (launches == nullptr || flags != 0) return cudaErrorInvalidValue;
    if (state.settings.graphs == Settings::Graphs::cannot_be_made) return cudaErrorMemoryAllocation;
    ++state.counters.graphs_made;
    *pGraphExec = state.ready_graphs.add(*launches);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t hGraphExec, cudaGraph_t hGraph,
                                cudaGraphExecUpdateResultInfo* /*resultInfo*/) {
  return runtime_call([&](Machine& state) {
    Launches* ready = state.ready_graphs.find(hGraphExec);
    const Launches* launches = state.graphs.find(hGraph);
    if (ready == nullptr || launches == nullptr) return cudaErrorInvalidValue;
    if (ready->size() != launches->size() || state.settings.graphs == Settings::Graphs::cannot_be_updated)
      return cudaErrorGraphExecUpdateFailure;
    // The driver accepts this, and the GPU then hangs or faults.
    if (!std::ranges::equal(*ready, *launches, {}, &Launch::algorithm, &Launch::algorithm))
      state.raise({cudaErrorIllegalInstruction, "an update of a graph changes the algorithm of a product"});
    *ready = *launches;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return runtime_call([&](Machine& state) {
    const Launches* launches = state.ready_graphs.find(graphExec);
    const std::shared_ptr<Stream> queue = state.find_stream(stream);
    if (launches == nullptr || queue == nullptr) return cudaErrorInvalidResourceHandle;
    ++state.counters.graph_launches;
    for (const Launch& launch : *launches) state.enqueue_launch(*queue, launch.work);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  return runtime_call(AfterFault::release, [&](Machine& state) {
    return state.ready_graphs.remove(graphExec) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

}  // extern "C"
