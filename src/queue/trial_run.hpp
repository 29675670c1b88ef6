#pragma once

namespace tilework {

/// While one exists, this thread runs an op only to compare its results, so the op must have no other effect.
class TrialRun {
public:
    TrialRun() { is_on_ = true; }
    ~TrialRun() { is_on_ = false; }
    TrialRun(const TrialRun&) = delete;
    TrialRun& operator=(const TrialRun&) = delete;

    static bool is_on() { return is_on_; }

private:
    static inline thread_local bool is_on_ = false;
};

}  // namespace tilework
