#include "frontend/core/event_graph.hpp"

#include <pthread.h>

#include <set>

#include "frontend/core/error.hpp"

namespace indium::core {

// All graphs, for a forked child to inspect. Locking each before the fork could deadlock with the
// drivers' own fork handlers, whose order is not ours to choose.
class GraphList {
 public:
  static GraphList& get() {
    static GraphList& list = *new GraphList;
    return list;
  }

  std::mutex mutex;
  std::set<EventGraph*> graphs;

 private:
  GraphList() {
    pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                   [] {
                     for (EventGraph* graph : get().graphs) graph->recover_from_fork();
                     get().mutex.unlock();
                   });
  }
};

EventGraph::EventGraph() {
  const std::lock_guard lock(GraphList::get().mutex);
  GraphList::get().graphs.insert(this);
}

EventGraph::~EventGraph() {
  const std::lock_guard lock(GraphList::get().mutex);
  GraphList::get().graphs.erase(this);
}

std::unique_lock<std::mutex> EventGraph::lock() {
  require(!is_torn_, CL_OUT_OF_RESOURCES, "the process forked while the context was busy");
  return std::unique_lock(mutex_);
}

void EventGraph::recover_from_fork() {
  // The old one would wait for threads that the child does not have.
  new (&changed) std::condition_variable;
  is_torn_ = !std::unique_lock(mutex_, std::try_to_lock);
}

}  // namespace indium::core
