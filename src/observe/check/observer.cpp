#include "tilework/observe/check/observer.hpp"

#include <atomic>

namespace tilework::check {
namespace {

std::atomic<Observer> the_observer = nullptr;

}  // namespace

void set_observer(Observer observer) { the_observer = observer; }

void tell_observer(const Finding& finding) {
    if (const Observer observer = the_observer; observer != nullptr && !finding.suppressed) {
        observer(finding);
    }
}

}  // namespace tilework::check
