#include "tilework/observe/profile/host_launch.hpp"

#include <exception>

#include "tilework/jit/host_site.hpp"
#include "tilework/observe/profile/recorder.hpp"

namespace tilework::profile {
namespace {

thread_local bool is_in_command = false;

}  // namespace

void HostLaunch::set_in_command(bool is_inside) { is_in_command = is_inside; }

HostLaunch::HostLaunch(const std::string& name, FunctionRef<std::string()> detail) {
    if (is_on() && !is_in_command) {
        Recorder& recorder = Recorder::get();
        exceptions_ = std::uncaught_exceptions();
        launch_ = recorder.add(record::Started{kNone,
                                               Command::Kind::Op,
                                               recorder.intern(record::Name{name}),
                                               recorder.site(HostSite::here()),
                                               recorder.intern(record::Name{detail()}),
                                               false,
                                               {},
                                               now()});
    }
}

HostLaunch::~HostLaunch() {
    if (launch_) {
        Recorder::get().add(record::Finished{*launch_, now(), std::uncaught_exceptions() > exceptions_});
    }
}

}  // namespace tilework::profile
