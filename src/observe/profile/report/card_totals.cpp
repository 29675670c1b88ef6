#include "tilework/observe/profile/report/card_totals.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "tilework/observe/profile/report/report.hpp"
#include "tilework/observe/profile/report/text.hpp"

namespace tilework::profile {
namespace {

constexpr const char* kTimesKey = "estimated_card_ns";

}  // namespace

CardTotals::CardTotals(const Run& run) : gaps_before(run.launches.size()) {
    struct OfProcess {
        estimate::GapTotals gaps;
        TotalsByName by_name;
    };
    std::map<Id, OfProcess> processes;
    std::set<std::string> missing;
    for (Id id = 0; id < run.launches.size(); ++id) {
        const Launch& launch = run.launches[id];
        OfProcess& process = processes[run.lanes[launch.lane].process];
        if (run.ops[launch.op].kind == Command::Kind::HostRead) {
            process.gaps.host_waits();
        }
        if (launch.card_time == kNone) {
            continue;
        }
        const std::string name = as_utf8(run.names[run.ops[launch.op].name]);
        NameTotal& total = process.by_name[name];
        ++total.count;
        for (const estimate::ProgramTime& program : run.card_times[launch.card_time]) {
            gaps_before[id].push_back(process.gaps.add(program, launch.is_replayed));
            total.amount += program.ns;
            if (!program.is_modelled) {
                missing.insert(name);
            }
        }
    }
    for (const auto& [id, process] : processes) {
        if (const uint64_t total = total_of(process.by_name); total > ns || by_name.empty()) {
            std::tie(ns, gaps, by_name) = std::tie(total, process.gaps, process.by_name);
        }
    }
    unmodelled.assign(missing.begin(), missing.end());
}

uint64_t total_of(const TotalsByName& times) {
    uint64_t ns = 0;
    for (const auto& [name, total] : times) {
        ns += total.amount;
    }
    return ns;
}

std::vector<Change> changes_between(const TotalsByName& before, const TotalsByName& after) {
    std::map<std::string, Change> both;
    for (const auto& [name, total] : before) {
        both[name].before = total;
    }
    for (const auto& [name, total] : after) {
        both[name].after = total;
    }
    std::vector<Change> changes;
    for (const auto& [name, change] : both) {
        if (change.before.amount != change.after.amount || change.before.count != change.after.count) {
            changes.push_back({name, change.before, change.after});
        }
    }
    std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
        return std::max(change.before.amount, change.after.amount) -
               std::min(change.before.amount, change.after.amount);
    });
    return changes;
}

std::string estimate_file_of(const Run& run) {
    nlohmann::json times = nlohmann::json::object();
    for (const auto& [name, total] : CardTotals(run).by_name) {
        times[name] = {{"count", total.count}, {"ns", total.amount}};
    }
    return nlohmann::json{{kTimesKey, std::move(times)}}.dump(1) + '\n';
}

TotalsByName read_estimate_file(const std::filesystem::path& file) {
    std::ifstream stream(file);
    TT_FATAL(stream.is_open(), "{} cannot be opened; give the folder of an earlier profile", file.string());
    try {
        TotalsByName times;
        const nlohmann::json whole = nlohmann::json::parse(stream);
        for (const auto& [name, total] : whole.at(kTimesKey).items()) {
            times[name] = {total.at("count").get<uint64_t>(), total.at("ns").get<uint64_t>()};
        }
        return times;
    } catch (const std::exception& error) {
        TT_THROW("{} is not the estimate of a profile: {}", file.string(), error.what());
    }
}

}  // namespace tilework::profile
